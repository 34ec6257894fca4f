"""What stands in for each of NVIDIA's intrinsics and for inline PTX.

A name that starts with gpusim_ is a function in ../device. In a replacement, {args} are the call's
arguments, {0} and {1} single ones, and {line} is its line in the listing.
"""

import re

from .ir import Unsupported


def plain(function: str) -> str:
    return f"@{function}({{args}})"


def located(function: str) -> str:
    return f"@{function}({{args}}, i32 {{line}})"


# By their names after "llvm.nvvm.".
NVVM = {
    "read.ptx.sreg.tid.x": plain("gpusim_thread"),
    "read.ptx.sreg.ntid.x": plain("gpusim_threads"),
    "read.ptx.sreg.ctaid.x": plain("gpusim_team"),
    "read.ptx.sreg.nctaid.x": plain("gpusim_teams"),
    "read.ptx.sreg.laneid": plain("gpusim_lane"),
    "barrier0": "@gpusim_barrier(i32 {line})",
    "bar.warp.sync": located("gpusim_sync_warp"),
    "activemask": "@gpusim_active_mask(i32 {line})",
    "match.any.sync.i32": located("gpusim_match_any"),
    "atomic.load.inc.32.p0": located("gpusim_atomic_increment"),
    **{f"membar.{scope}": plain("gpusim_fence") for scope in ("cta", "gl", "sys")},
    **{f"shfl.sync.{m}.i32": located(f"gpusim_shuffle_{m}") for m in ("idx", "up", "down", "bfly")},
    **{f"vote.{m}.sync": located(f"gpusim_vote_{m}") for m in ("ballot", "any", "all", "uni")},
    "d2i.hi": plain("gpusim_high_half"),
    "d2i.lo": plain("gpusim_low_half"),
    "lohi.i2d": plain("gpusim_from_halves"),
    "d2i.rn": plain("gpusim_nearest_int"),
    "f2i.rn": plain("gpusim_nearest_int_of_float"),
    "add.rn.d": plain("gpusim_add"),
    "mul.rn.d": plain("gpusim_multiply"),
    "rcp.approx.ftz.d": plain("gpusim_reciprocal"),
    "fabs.f": plain("fabsf"),
    "round.f": plain("rintf"),  # cvt.rni
    "ex2.approx.ftz.f": plain("exp2f"),
    "lg2.approx.ftz.f": plain("log2f"),
}

# By their instructions, leaving out those that only move registers.
PTX = {
    "": "@gpusim_same({args})",
    **{
        f"cp.async.{cache}.shared.global": "@gpusim_start_copy({0}, {1}, i32 {size}, i32 {line})"
        for cache in ("ca", "cg")
    },
    "cp.async.wait_all": "@gpusim_finish_copies(i32 {line})",
    "activemask.b32": "@gpusim_active_mask(i32 {line})",
    "rsqrt.approx.ftz.f64": plain("gpusim_reciprocal_root"),
    # These four are in the argument reduction of NVIDIA's sine and cosine.
    "add.cc.u32 addc.cc.u32 addc.cc.u32 addc.u32": plain("gpusim_add_128"),
    "sub.cc.u32 subc.cc.u32 subc.cc.u32 subc.u32": plain("gpusim_subtract_128"),
    "mul.lo.u32 mul.hi.u32 mad.lo.cc.u32 madc.hi.u32 mad.lo.cc.u32 madc.hi.cc.u32 madc.hi.u32 "
    "mad.lo.cc.u32 addc.u32": plain("gpusim_multiply_128"),
    "mad.lo.cc.u32 madc.hi.cc.u32 madc.hi.u32 mad.lo.cc.u32 madc.hi.cc.u32 madc.hi.u32 "
    "mad.lo.cc.u32 madc.lo.cc.u32 addc.u32": plain("gpusim_multiply_add_128"),
}

# Every function named above. A call gives its own types, so one declaration suits them all.
FUNCTIONS = {re.findall(r"@(\w+)", call)[0] for call in [*NVVM.values(), *PTX.values()]}


def for_intrinsic(name: str, arguments: list[str], line: int) -> str:
    if name not in NVVM:
        raise Unsupported(f"the intrinsic llvm.nvvm.{name}")
    in_c = [re.sub(r"^i1 ", "i1 zeroext ", argument) for argument in arguments]
    return NVVM[name].format(args=", ".join(in_c), line=line)


def for_ptx(text: str, arguments: list[str], line: int) -> str:
    statements = re.sub(r"^\{|\\0A|\\09", " ", text).split(";")[:-1] or [text]
    names = [word for statement in statements for word in statement.split()[:1]]
    key = " ".join(name for name in names if name not in (".reg", "mov.b64"))
    if key not in PTX or (text and not key):
        raise Unsupported(f"the inline PTX `{text}`")
    size = statements[0].rpartition(",")[2].strip()
    return PTX[key].format(*arguments, args=", ".join(arguments), size=size, line=line)
