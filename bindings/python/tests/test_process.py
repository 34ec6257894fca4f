"""Threads, forks, signals, caches and the choice of a target."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tally
from tally import _device, _native, _programs

needs_emu = pytest.mark.skipif("emu" not in tally.targets(), reason="emu is not usable")

# `total` is large enough to start OpenMP's threads. A child that hangs is ended by its alarm.
PRELUDE = """
import os, signal, threading, traceback, warnings
import numpy as np
warnings.simplefilter("ignore", DeprecationWarning)

def total(target="cpu", size=2**20):
    import tally
    got = tally.reduce("s = sum(x)", {"x": np.ones(size)}, target=target, threads=2)
    assert got == {"s": size}

def threaded():
    total()
    assert len(os.listdir("/proc/self/task")) >= 2

def in_child(work):
    if pid := os.fork():
        assert os.waitpid(pid, 0)[1] == 0
        return
    signal.alarm(60)
    try:
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
"""


def run(script: str) -> None:
    environment = {k: v for k, v in os.environ.items() if k != "TALLY_TARGET"}
    command = [sys.executable, "-c", PRELUDE + script]
    subprocess.run(
        command, check=True, timeout=120, env=environment | {"OPENBLAS_NUM_THREADS": "1"}
    )


def test_a_child_keeps_its_threads() -> None:
    run("""
threaded()
in_child(lambda: (threaded(), in_child(threaded)))
total()

# Also while another thread is inside a call.
stop = threading.Event()
def keep_busy():
    while not stop.is_set():
        total()
threading.Thread(target=keep_busy).start()
try:
    for _ in range(3):
        in_child(threaded)
finally:
    stop.set()
""")


def test_a_child_may_import_after_another_library_ran_openmp() -> None:
    run("""
in_child(threaded)
import ctypes
body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
ctypes.CDLL("libgomp.so.1").GOMP_parallel(body, None, 2, 0)
in_child(total)
""")


@needs_emu
def test_a_child_is_refused_its_parents_device() -> None:
    run("""
import tally
total("emu", 10)
def child():
    total("emu,cpu")
    total("auto")
    try:
        total("emu", 10)
    except tally.Error as error:
        assert "forked" in str(error)
    else:
        raise AssertionError("emu ran")
in_child(child)
total("emu", 10)
""")


def test_host_data_starts_no_device() -> None:
    run("""
total("auto")
maps = open("/proc/self/maps").read()
assert not any(name in maps for name in ("libomptarget", "libtally_gpu", "libcuda"))
""")


@pytest.mark.parametrize("target", ["cpu", pytest.param("emu", marks=needs_emu)])
def test_threads_share_a_plan(target: str) -> None:
    plan = tally.Plan("s = k * sum(x)")

    def work(k: int) -> bool:
        x = {"x": np.full(20_000, k)}
        return all(plan(x, params={"k": k}, target=target)["s"] == 20_000 * k * k for _ in range(5))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_a_call_releases_the_gil() -> None:
    """With no forced switches, the other thread can run only while a call has let go."""
    x, gate, ran = {"x": np.ones(10**5)}, threading.Lock(), []
    tally.reduce("s = sum(exp(x))", x, target="cpu", threads=1)
    gate.acquire()
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.release()
        for _ in range(5000):
            if not ran:
                tally.reduce("s = sum(exp(x))", x, target="cpu", threads=1)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_a_signal_interrupts_hausdorff(monkeypatch: pytest.MonkeyPatch) -> None:
    """The output is unfinished, so the handler ran during the call and not after it."""

    def interrupt(*_: object) -> None:
        raise TimeoutError

    out = np.full((1500, 1500), -1.0)
    monkeypatch.setattr(_device, "empty", lambda *_: out)
    points = np.random.default_rng(5).random((1500 * 100, 3))
    handler = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(TimeoutError):
            tally.hausdorff(points, np.arange(1501) * 100, target="cpu", threads=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    assert out.min() == -1


def test_caches_are_used_and_bounded() -> None:
    cache = _programs.compile_cached
    cache.cache_clear()
    for k in range(3):
        tally.reduce("s = k * sum(x)", {"x": np.ones(k)}, params={"k": k}, target="cpu")
    assert cache.cache_info().misses == 1
    for k in range(300):
        assert tally.reduce(f"s = {k} * sum(x)", {"x": 1}, target="cpu") == {"s": k}
    assert cache.cache_info().currsize == 256
    for threads in range(1, 36):
        _native.describe("cpu" + " " * threads, False)
    assert _native.idle_contexts() == 32


def test_auto_follows_the_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    for target in tally.targets():
        monkeypatch.setenv("TALLY_TARGET", target)
        assert _native.describe("auto", False)[0] == target
    monkeypatch.setenv("TALLY_TARGET", "abacus")
    with pytest.raises(tally.Error, match="'abacus' in TALLY_TARGET"):
        tally.reduce("s = sum(x)", {"x": 1})


def test_an_unusable_target_says_why() -> None:
    with pytest.raises(RuntimeError, match=r"gpu:99: ."):
        tally.reduce("s = sum(x)", {"x": 1}, target="gpu:99")
    assert tally.reduce("s = sum(x)", {"x": 1}, target="gpu:99,cpu") == {"s": 1}


def test_a_large_workspace_is_released() -> None:
    run("""
import tally
def resident():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
total()
before = resident()
tally.reduce("v = var(x); by bin(x, 0, 1, 4000000)", {"x": np.linspace(0, 1, 1000)})
assert resident() - before < 40e6
""")
