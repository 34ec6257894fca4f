"""Reads the kernels of the GPU images that are embedded in an offload module."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgpack
from elftools.elf.elffile import ELFFile

from .link import Link, Unreadable

OFFLOAD_MAGIC = b"\x10\xff\x10\xad"

# The parts of a cubin's .nv.info that matter here. nvlink writes totals over each call tree.
NV_FORMAT_SIZED = 4
NV_STACK_BYTES = 0x12
NV_REGISTERS = 0x2F
NV_KERNEL_FLAG = 0x10  # in a symbol's st_other
NV_RESERVED_SHARED = ".nv.reservedSmem.offset0"
NV_RESERVED_SHARED_BYTES = 1024

UNBOUNDED = 0xFFFFFFFF  # the stack of a kernel that recurses or calls through a pointer


@dataclass(frozen=True)
class Kernel:
    symbol: str
    spmd: bool
    registers: int
    stack_bytes: int
    team_bytes: int
    spill_bytes: int


@dataclass(frozen=True)
class Image:
    arch: str
    abi: int
    alloc_shared: bool
    kernels: list[Kernel]

    @property
    def is_nvidia(self) -> bool:
        return self.arch.startswith("sm_")


def read_images(module: Path, link: Link) -> list[Image]:
    find = ELFFile(io.BytesIO(module.read_bytes())).get_section_by_name
    section = find(".llvm.offloading") or find(".llvm.offloading.relocatable")
    if section is None:
        raise Unreadable(f"{module} has no offload images")
    images = []
    for arch, data in unpack(section.data()):
        elf = ELFFile(io.BytesIO(data))
        if arch.startswith("sm_"):
            kernels = list(nvidia_kernels(elf, link.spills_by_function(arch)))
        elif arch.startswith("gfx"):
            kernels = list(amd_kernels(elf))
        else:
            raise Unreadable(f"{module} has an image that is not for a GPU")
        kernels.sort(key=lambda kernel: kernel.symbol)
        if not kernels:
            raise Unreadable(f"the {arch} image of {module} has no kernels")
        abi = elf["e_ident"]["EI_ABIVERSION"]
        images.append(Image(arch, abi, link.uses_alloc_shared(arch), kernels))
    return sorted(images, key=lambda image: image.arch)


def unpack(section: bytes) -> Iterator[tuple[str, bytes]]:
    """Yields the architecture and bytes of each of LLVM's OffloadBinary records."""
    start = section.find(OFFLOAD_MAGIC)
    while start >= 0:
        size, entry = struct.unpack_from("<QQ", section, start + 8)
        record = section[start : start + size]
        table, pairs, image, image_size = struct.unpack_from("<4Q", record, entry + 8)
        strings = {
            string_at(record, key): string_at(record, value)
            for key, value in struct.iter_unpack("<QQ", record[table : table + 16 * pairs])
        }
        yield strings.get("arch", ""), record[image : image + image_size]
        start = section.find(OFFLOAD_MAGIC, start + size)


def string_at(record: bytes, offset: int) -> str:
    return record[offset : record.index(0, offset)].decode()


def is_spmd(elf: ELFFile, kernel: str) -> bool:
    """Reads the execution mode, from where the offload runtime reads it."""
    symbols = elf.get_section_by_name(".symtab").get_symbol_by_name(f"{kernel}_kernel_environment")
    if not symbols:
        raise Unreadable(f"{kernel} does not state its execution mode")
    section = elf.get_section(symbols[0]["st_shndx"])
    mode_offset, generic_mode = 2, 1
    mode: int = section.data()[symbols[0]["st_value"] - section["sh_addr"] + mode_offset]
    return mode != generic_mode


def nvidia_attributes(elf: ELFFile) -> dict[tuple[int, int], int]:
    """Maps an attribute and a symbol's number to the value."""
    section = elf.get_section_by_name(".nv.info")
    data = section.data() if section else b""
    values = {}
    at = 0
    while at < len(data):
        form, attribute, size = struct.unpack_from("<BBH", data, at)
        if attribute in (NV_REGISTERS, NV_STACK_BYTES):
            symbol, value = struct.unpack_from("<II", data, at + 4)
            values[attribute, symbol] = value
        at += 4 + (size if form == NV_FORMAT_SIZED else 0)
    return values


def nvidia_reachable(elf: ELFFile, kernel: str) -> set[str]:
    """The kernel, and every function that it calls or takes the address of, at any depth."""
    table = elf.get_section_by_name(".symtab")
    found = {kernel}
    pending = [kernel]
    while pending:
        caller = pending.pop()
        for prefix in ".rel", ".rela":
            section = elf.get_section_by_name(f"{prefix}.text.{caller}")
            for relocation in section.iter_relocations() if section else ():
                symbol = table.get_symbol(relocation["r_info_sym"])
                is_code = symbol["st_info"]["type"] == "STT_FUNC"
                if is_code and symbol["st_shndx"] != "SHN_UNDEF" and symbol.name not in found:
                    found.add(symbol.name)
                    pending.append(symbol.name)
    return found


def nvidia_kernels(elf: ELFFile, spills: dict[str, int]) -> Iterator[Kernel]:
    attributes = nvidia_attributes(elf)
    table = elf.get_section_by_name(".symtab")
    raw = table.data()
    # From sm_90 on, a kernel's section begins with memory that is the driver's, outside the limit.
    reserved = NV_RESERVED_SHARED_BYTES if table.get_symbol_by_name(NV_RESERVED_SHARED) else 0
    for number, symbol in enumerate(table.iter_symbols()):
        st_other = raw[number * table["sh_entsize"] + 5]
        if symbol["st_info"]["type"] != "STT_FUNC" or not st_other & NV_KERNEL_FLAG:
            continue
        callees = nvidia_reachable(elf, symbol.name) - {symbol.name}
        shared = elf.get_section_by_name(f".nv.shared.{symbol.name}")
        yield Kernel(
            symbol=symbol.name,
            spmd=is_spmd(elf, symbol.name),
            registers=attributes[NV_REGISTERS, number],
            stack_bytes=attributes[NV_STACK_BYTES, number],
            team_bytes=max(0, shared["sh_size"] - reserved) if shared else 0,
            # The routines that ptxas adds itself, such as division, are not in its report.
            spill_bytes=spills[symbol.name] + sum(spills.get(name, 0) for name in callees),
        )


def amd_kernels(elf: ELFFile) -> Iterator[Kernel]:
    notes = elf.get_section_by_name(".note").iter_notes()
    note = next(note for note in notes if note["n_name"] == "AMDGPU")
    for entry in msgpack.unpackb(note["n_descdata"])["amdhsa.kernels"]:
        dynamic = entry.get(".uses_dynamic_stack", False)
        yield Kernel(
            symbol=entry[".name"],
            spmd=is_spmd(elf, entry[".name"]),
            registers=entry[".vgpr_count"],
            stack_bytes=UNBOUNDED if dynamic else entry[".private_segment_fixed_size"],
            team_bytes=entry[".group_segment_fixed_size"],
            # Scalar registers spill into lanes of vector ones, which costs no memory traffic.
            spill_bytes=4 * entry[".vgpr_spill_count"],
        )
