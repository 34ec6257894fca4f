"""Rewrites a whole module, and adds the gpusim_image that describes it (../device/image.h)."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from . import instructions
from .ir import Unsupported, in_one_address_space, leading_type, split_operands

TEAM_GAP = 1 << 16  # as in ../device/team_memory.c
VARIABLE = re.compile(r"@(\S+) = (.*?)\b(global|constant) (.*)")
FUNCTION = re.compile(r"(define|declare) .*?@([^(]+)\((.*)\)[^()]*")


@dataclass
class Image:
    listing: Path
    cubin: Path
    unordered: list[str]  # parts of the names of kernels whose results may depend on the order
    code: list[str] = field(default_factory=list)
    kernels: list[str] = field(default_factory=list)
    device_variables: list[str] = field(default_factory=list)
    team_variables: list[str] = field(default_factory=list)

    def string(self, text: str) -> str:
        name, data = f"@string.{len(self.code)}", text.encode() + b"\0"
        escaped = "".join(f"\\{byte:02X}" for byte in data)
        self.code.append(f'{name} = private constant [{len(data)} x i8] c"{escaped}"')
        return f"ptr {name}"

    def array(self, name: str, entry_type: str, entries: list[str]) -> str:
        values = ", ".join(f"{entry_type} {entry}" for entry in [*entries, "zeroinitializer"])
        self.code.append(
            f"@{name} = private constant [{len(entries) + 1} x {entry_type}] [{values}]"
        )
        return f"ptr @{name}"

    def add_variable(self, match: re.Match[str]) -> None:
        name, qualifiers, keyword, rest = match.groups()
        if name.startswith("llvm."):
            return
        if "external" in qualifiers:
            raise Unsupported(f"the external variable {name}")
        type_name = in_one_address_space(leading_type(rest))
        size = f"i64 ptrtoint (ptr getelementptr ({type_name}, ptr null, i32 1) to i64)"
        entry = f"{{ {self.string(name)}, ptr @{name}, {size} }}"
        if "addrspace(3)" in qualifiers:
            self.team_variables.append(entry)
            stated = re.search(r", align (\d+)", rest)
            self.code.append(
                f"@{name} = internal global {{ {type_name}, [{TEAM_GAP} x i8] }} zeroinitializer, "
                f'section ".bss.team_memory", align {stated[1] if stated else 8}'
            )
        else:
            self.device_variables.append(entry)
            self.code.append(f"@{name} = internal {keyword} {in_one_address_space(rest)}")

    def add_kernel(self, name: str, parameters: list[str]) -> None:
        """Adds a function that calls the kernel with the parameters in a buffer."""
        types = [leading_type(parameter) for parameter in parameters]
        if set(types) - {"ptr", "i64"}:
            raise Unsupported(f"parameters of {name} that are not 8 bytes wide")
        self.code.append(f"define private void @run.{name}(ptr %buffer) {{")
        for k, type_name in enumerate(types):
            self.code.append(f"  %at{k} = getelementptr i64, ptr %buffer, i32 {k}")
            self.code.append(f"  %value{k} = load {type_name}, ptr %at{k}")
        arguments = ", ".join(f"{type_name} %value{k}" for k, type_name in enumerate(types))
        self.code += [f"  call void @{name}({arguments})", "  ret void", "}"]
        unordered = int(any(part in name for part in self.unordered))
        self.kernels.append(
            f"{{ {self.string(name)}, ptr @run.{name}, i64 {8 * len(types)}, i64 {unordered} }}"
        )

    def add_function(self, match: re.Match[str]) -> None:
        keyword, name, parameters = match.groups()
        if keyword == "declare" and not name.startswith("llvm."):
            raise Unsupported(f"the external function {name}")
        if keyword == "define" and re.fullmatch(r"__omp_offloading_.*_l\d+(_\d+)?", name):
            self.add_kernel(name, split_operands(parameters))
        if not name.startswith("llvm.nvvm."):
            self.code.append(
                re.sub(r"^define (\w+ )*?protected (ptx_kernel )?", "define internal ", match[0])
            )

    def add_module(self, lines: list[str]) -> None:
        block: list[str] | None = None
        for number, original in enumerate(lines, 1):
            text = in_one_address_space(original)
            if block is not None and text != "}" and not re.match(r"[\w.]+:", text):
                block.append(text)
            elif block is not None:
                self.code += [*instructions.basic_block(block, number - len(block)), text]
                block = None if text == "}" else []
            elif match := VARIABLE.fullmatch(original):
                self.add_variable(match)
            elif match := FUNCTION.fullmatch(text):
                self.add_function(match)
                block = [] if match[1] == "define" else None
            elif text.startswith("attributes "):
                self.code.append(text.partition("{")[0] + "{ nounwind }")
            elif not text.startswith(("target ", "!nvvm")):
                self.code.append(text)

    def add_description(self) -> None:
        self.code += [f"declare void @{name}()" for name in sorted(instructions.FUNCTIONS)]
        fields = [
            self.string(str(self.listing)),
            "ptr @gpusim_cubin",
            "ptr @gpusim_cubin_end",
            self.array("kernels", "{ ptr, ptr, i64, i64 }", self.kernels),
            self.array("device_variables", "{ ptr, ptr, i64 }", self.device_variables),
            self.array("team_variables", "{ ptr, ptr, i64 }", self.team_variables),
        ]
        self.code.append(f"""
module asm ".pushsection .rodata"
module asm "gpusim_cubin: .incbin \\22{self.cubin}\\22"
module asm "gpusim_cubin_end: .popsection"
@gpusim_cubin = external hidden constant i8
@gpusim_cubin_end = external hidden constant i8
@image = private constant {{ {", ".join(["ptr"] * len(fields))} }} {{ {", ".join(fields)} }}
@llvm.global_ctors = appending global [1 x {{ i32, ptr, ptr }}]
  [{{ i32, ptr, ptr }} {{ i32 65535, ptr @register, ptr null }}]
declare void @gpusim_register(ptr)
define private void @register() {{
  call void @gpusim_register(ptr @image)
  ret void
}}""")


def retarget(listing: Path, cubin: Path, unordered: list[str]) -> str:
    image = Image(listing, cubin, unordered)
    image.add_module(listing.read_text().splitlines())
    image.add_description()
    return "\n".join(image.code) + "\n"
