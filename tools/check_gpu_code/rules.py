"""What every kernel must satisfy."""

from collections.abc import Iterator
from dataclasses import dataclass

from .images import UNBOUNDED, Image, Kernel

# The portable kernel's reduction variable is an array in local memory, by design. So the limits on
# stack, spills and registers, which are about speed, do not apply to it.
UNTUNED = "_reduce_portably_"


@dataclass(frozen=True)
class Limits:
    # The newest cubin ABI that the offload runtime loads. LLVM 21.1.2 raised it to 8.
    cubin_abi: int = 7
    # An SM's 65,536 registers then hold 512 threads, such as two teams of 256.
    nvidia_registers: int = 128
    # A CDNA compute unit then holds 512 threads too: two wavefronts on each of its four SIMDs.
    amd_registers: int = 256
    # Room for the 40 bytes that sin and cos use, but not for an array of accumulators.
    stack_bytes: int = 64
    # The most that an NVIDIA kernel may declare statically.
    team_bytes: int = 48 * 1024


def image_faults(image: Image, limits: Limits) -> Iterator[tuple[str, str]]:
    """Yields the name of each rule that the image as a whole breaks, and how."""
    if image.is_nvidia and image.abi > limits.cubin_abi:
        yield "abi", f"the offload runtime cannot load a cubin of ABI version {image.abi}"
    if image.alloc_shared:
        yield "alloc-shared", "a variable's address escapes; -Rpass-missed=openmp-opt says whose"


def kernel_faults(image: Image, kernel: Kernel, limits: Limits) -> Iterator[tuple[str, str]]:
    """The same for one kernel, with the functions that it calls."""
    registers = limits.nvidia_registers if image.is_nvidia else limits.amd_registers
    if not kernel.spmd:
        yield "spmd", "it runs in generic mode, where a team's threads wait on one of them"
    if kernel.stack_bytes == UNBOUNDED:
        yield "stack", "recursion or an indirect call leaves it without a bound"
    if kernel.team_bytes > limits.team_bytes:
        yield "team-memory", f"{kernel.team_bytes} bytes, over {limits.team_bytes}"
    if UNTUNED in kernel.symbol:
        return
    if kernel.spill_bytes > 0:
        yield "spills", f"{kernel.spill_bytes} bytes of registers spill to memory"
    if kernel.stack_bytes != UNBOUNDED and kernel.stack_bytes > limits.stack_bytes:
        yield "stack", f"{kernel.stack_bytes} bytes, over {limits.stack_bytes}"
    if kernel.registers > registers:
        yield "registers", f"{kernel.registers}, over the budget of {registers}"
