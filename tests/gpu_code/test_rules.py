"""Shows that tools/check_gpu_code fails on each faulty kernel here, for the right reason.

Run it in tools/, with the build's offload-code folder and then the checker's options.
"""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CODE, ARGUMENTS = Path(sys.argv[1]), sys.argv[2:]
ARCHS = set(ARGUMENTS[ARGUMENTS.index("--archs") + 1 :])
NVIDIA = {arch for arch in ARCHS if arch.startswith("sm_")}
AMD = ARCHS - NVIDIA


def check(
    *options: str, source: str = "kernels", module: str | None = None
) -> subprocess.CompletedProcess[str]:
    folder = CODE / f"faulty_{source}"
    command = [sys.executable, "-B", "-m", "check_gpu_code", module or str(folder / "module.so")]
    command += ["--link-dir", str(folder / "link"), *ARGUMENTS, *options]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class Rules(unittest.TestCase):
    def expect_broken(
        self, run: subprocess.CompletedProcess[str], rule: str, archs: set[str], alone: bool = True
    ) -> None:
        """`rule` fails on exactly these architectures and, if `alone`, nothing else does."""
        if not archs:
            self.skipTest("no such image was built")
        self.assertEqual(run.returncode, 1, run.stdout + run.stderr)
        failures = re.findall(r"^FAIL (\S+) \S+ ([\w-]+):", run.stdout, re.M)
        relevant = {failure for failure in failures if alone or failure[1] == rule}
        self.assertEqual(relevant, {(arch, rule) for arch in archs}, run.stdout)

    def expect_unchecked(self, run: subprocess.CompletedProcess[str], cause: str) -> None:
        self.assertEqual(run.returncode, 2, run.stdout + run.stderr)
        self.assertIn(cause, run.stderr)

    def test_a_sound_kernel_passes(self) -> None:
        run = check("--function", "sound")
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)

    def test_every_kernel_is_found(self) -> None:
        source = Path(__file__).with_name("kernels.c").read_text()
        functions = re.findall(r"^void (\w+)", source, re.M)
        rows = re.findall(r"^(\w+) +(\w+):\d+ ", check().stdout, re.M)
        self.assertCountEqual(rows, [(arch, name) for arch in ARCHS for name in functions])

    def test_newer_cubin_abi(self) -> None:
        # An ELF identification with NVIDIA's old or new OS/ABI byte; the version comes next.
        cubin = re.compile(rb"(\x7fELF\x02\x01\x01[\x33\x41]).", re.S)
        original = (CODE / "faulty_kernels/module.so").read_bytes()
        with tempfile.NamedTemporaryFile() as copy:
            copy.write(cubin.sub(lambda match: match[1] + b"\x08", original))
            copy.flush()
            run = check("--function", "sound", "--cubin-abi", "7", module=copy.name)
        self.expect_broken(run, "abi", NVIDIA)

    def test_generic_mode(self) -> None:
        self.expect_broken(check(source="serial_part"), "spmd", ARCHS, alone=False)

    def test_escaping_local(self) -> None:
        self.expect_broken(check(source="escaping_local"), "alloc-shared", ARCHS)

    def test_spills(self) -> None:
        run = check("--function", "crowded_team", "--stack-bytes", "4096")
        self.expect_broken(run, "spills", ARCHS)

    def test_array_on_the_stack(self) -> None:
        self.expect_broken(check("--function", "indexed_array"), "stack", ARCHS)

    def test_recursion(self) -> None:
        self.expect_broken(check("--function", "recursive"), "stack", ARCHS, alone=False)

    def test_register_budget(self) -> None:
        self.expect_broken(check("--function", "many_accumulators"), "registers", ARCHS)

    def test_spills_in_a_called_function(self) -> None:
        self.expect_broken(check("--function", "recursive"), "spills", NVIDIA, alone=False)

    def test_team_memory(self) -> None:
        self.expect_broken(check("--function", "large_tile"), "team-memory", AMD)

    def test_team_memory_under_a_lower_limit(self) -> None:
        run = check("--function", "sound", "--team-bytes", "40960")
        self.expect_broken(run, "team-memory", ARCHS)

    def test_nothing_to_check_is_not_a_pass(self) -> None:
        self.expect_unchecked(check("--function", "absent"), "no kernel")
        self.expect_unchecked(check("--archs", "sm_1"), "no image for sm_1")
        self.expect_unchecked(check(module=sys.executable), "no offload images")
        with tempfile.TemporaryDirectory() as empty:
            self.expect_unchecked(check("--link-dir", empty), empty)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
