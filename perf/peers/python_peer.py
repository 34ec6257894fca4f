"""Runs the Python contenders of tally-bench, as harness/python.c asks: python_peer.py FILE.

FILE is the descriptor of the file that holds the arrays. Standard input is a socket, on which each
request is a line of JSON, and each reply a number with perhaps a remark, "absent", or what went
wrong.
"""

from __future__ import annotations

import functools
import importlib
import json
import mmap
import os
import signal
import sys
import time
from typing import Any

ALIASES = {"numpy": "np", "numexpr": "ne", "boost_histogram": "bh"}
Request = dict[str, Any]
# The libraries are imported only when a contender needs them, so their types are unknown.
Module = Any
Array = Any


class AbsentError(Exception):
    """The library, or its device, is not there."""


@functools.cache
def installed(library: str) -> Module:
    try:
        return importlib.import_module(library)
    except ImportError:
        print(f"Peer {library} is absent from {sys.executable}", flush=True)
        return None


class Contender:
    """A statement, whose variables are the trial's own arrays."""

    def __init__(self, request: Request, file: int) -> None:
        library = request["name"].split("-")[0]
        self.np, self.library = installed("numpy"), installed(library)
        if not self.np or not self.library:
            raise AbsentError
        memory = mmap.mmap(file, 0)
        self.arrays = {
            array["name"]: self.np.ndarray(array["shape"], array["dtype"], memory, array["offset"])
            for array in request["arrays"]
        }
        self.outputs = {a["name"]: a["used"] for a in request["arrays"] if a["written"]}
        self.variables = {"np": self.np, ALIASES.get(library, library): self.library}
        self.wait = self.choose_device(request["target"], request["threads"])
        self.bind(list(self.arrays))
        exec(request["before"], self.variables)
        lines = [*request["statement"].splitlines(), self.wait]
        loop = "for _ in _calls:\n" + "".join(f"  {line}\n" for line in lines)
        self.loop = compile(loop, request["name"], "exec")

    def choose_device(self, target: str, threads: int) -> str:
        """Returns the statement that waits for it."""
        if self.library.__name__ == "numexpr":
            self.library.set_num_threads(min(threads, self.library.MAX_THREADS))
        return ""

    def bind(self, names: list[str]) -> None:
        self.variables.update({name: self.arrays[name] for name in names})

    def fetch(self, name: str) -> Array:
        return self.np.asarray(self.variables[name])

    def time(self, calls: int) -> float:
        self.variables["_calls"] = range(calls)
        start = time.perf_counter()
        exec(self.loop, self.variables)
        return (time.perf_counter() - start) / calls

    def check(self) -> None:
        """Runs once on the poisoned outputs, and leaves the results in them."""
        self.bind(list(self.outputs))
        self.time(1)
        for name, used in self.outputs.items():
            result, output = self.fetch(name).reshape(-1), self.arrays[name].reshape(-1)
            if result.size not in (used, output.size):
                raise ValueError(f"{name} has {result.size} elements, not {used}")
            output[:used] = result[:used]


class TorchContender(Contender):
    """Its variables are copies on the device. On emu that is the CPU, for a rehearsal."""

    def choose_device(self, target: str, threads: int) -> str:
        self.device = "cpu" if target == "emu" else target.replace("gpu", "cuda")
        if target == "emu":
            self.library.set_num_threads(threads)
            return ""
        if not self.library.cuda.is_available():
            raise AbsentError
        self.library.cuda.set_device(self.device)
        return "torch.cuda.synchronize()"

    def bind(self, names: list[str]) -> None:
        for name in names:
            self.variables[name] = self.library.from_numpy(self.arrays[name]).to(self.device)

    def fetch(self, name: str) -> Array:
        value = self.variables[name]
        return value.cpu().numpy() if self.library.is_tensor(value) else self.np.asarray(value)

    def __del__(self) -> None:
        # PyTorch would keep the memory that the next trial needs.
        if getattr(self, "wait", ""):
            self.variables.clear()
            self.library.cuda.empty_cache()


def time_on(core: int, contender: Contender, calls: int) -> float:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores if core < 0 else {core})
    try:
        return contender.time(calls)
    finally:
        os.sched_setaffinity(0, cores)


def serve(request: Request, contenders: dict[int, Contender], file: int) -> str:
    action, number = request["action"], request["number"]
    if action == "prepare":
        kind = TorchContender if request["name"].startswith("torch") else Contender
        contenders[number] = kind(request, file)
        return f"0 {contenders[number].library.__version__}"
    if action == "time":
        return repr(time_on(request["core"], contenders[number], request["calls"]))
    if action == "check":
        contenders[number].check()
    else:
        contenders.pop(number, None)
    return "0"


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when tally-bench does
    sys.dont_write_bytecode = True  # beside numba_loops.py, which may be installed
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or idle threads spin on others' cores
    contenders: dict[int, Contender] = {}
    for line in sys.stdin:
        try:
            reply = serve(json.loads(line), contenders, int(sys.argv[1]))
        except AbsentError:
            reply = "absent"
        except Exception as error:
            reply = ascii(error)[:300]
        os.write(sys.stdin.fileno(), f"{reply}\n".encode())


if __name__ == "__main__":
    main()
