"""Tests the file of results and the tools that read it: tools_test.py TALLY-BENCH [GROUP].

No real time is asserted. format-1.json is a stored file, which every later version must read.
"""

from __future__ import annotations

import base64
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

HERE = Path(__file__).absolute().parent
FIXTURE = HERE / "format-1.json"
BENCH = sys.argv.pop(1)
os.environ.update(OMP_WAIT_POLICY="passive", PYTHONPATH=str(HERE))
Document = dict[str, Any]


class Test(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def bench(self, status: int, *arguments: object) -> str:
        done = subprocess.run([BENCH, *map(str, arguments)], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done.stdout + done.stderr

    def write(self, name: str, document: object) -> Path:
        (self.folder / name).write_text(json.dumps(document))
        return self.folder / name


def fixture() -> Document:
    document: Document = json.loads(FIXTURE.read_text())
    return document


def slowed(case: str, code: float, memory: float = 1, core: float = 1) -> Document:
    """The fixture on a machine that drifted, with Tally drifting half like each yardstick."""
    document = fixture()
    for entry in document["benchmarks"]:
        factor = (memory + core) / 2 * (code if entry["case"] == case else 1)
        if "time_ratios" in entry:
            for key in ("real_time", "time_low", "time_high"):
                entry[key] *= factor
            for rival, ratio in entry["time_ratios"].items():
                ratio[:] = [r * factor / (memory if rival == "floor" else core) for r in ratio]
    return document


class Results(Test):
    def test_has_all_that_the_stored_format_has(self) -> None:
        path = self.folder / "new.json"
        self.bench(0, "--seconds", 0, "--threads", 1, "--json", path, "beam46/10k/malloc")
        new, old = json.loads(path.read_text()), fixture()
        self.assertIs(new["complete"], True)
        self.assertLessEqual(old["context"].keys(), new["context"].keys())
        tally = new["benchmarks"][0]
        self.assertEqual(tally["name"], "beam46/10k/malloc/tally/threads:1")
        stored = next(entry for entry in old["benchmarks"] if entry["name"] == tally["name"])
        self.assertLessEqual(stored.keys(), tally.keys())
        self.assertEqual(stored["goals"][0].keys(), tally["goals"][0].keys())
        self.assertTrue(tally["time_low"] <= tally["real_time"] <= tally["time_high"])
        self.assertAlmostEqual(tally["bytes_per_second"] * tally["real_time"] / 8e14, 1, places=4)
        self.assertEqual(tally["allocs_per_iter"], 0)
        self.assertGreater(tally["max_bytes_used"], 0)
        self.assertIn("`amrex-simd` at least 1.3", self.bench(0, "table", path))

    def test_keeps_finished_trials_when_it_is_stopped(self) -> None:
        for number in (signal.SIGTERM, signal.SIGKILL):
            path = self.folder / f"{number}.json"
            cases = ["beam46/10k/malloc", "^axes/", "^keys/"]  # the others only keep it running
            command = [BENCH, "--seconds=0", "--threads=1", f"--json={path}", *cases]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                assert process.stdout
                next(line for line in process.stdout if "[1/" in line)
                process.send_signal(number)
                self.assertEqual(process.wait(), -number)
            document = json.loads(path.read_text())
            self.assertIs(document["complete"], False)
            self.assertEqual(document["benchmarks"][0]["case"], cases[0])

    def test_a_mistake_leaves_an_old_file_alone(self) -> None:
        path = self.write("old.json", "precious")
        self.bench(2, "--json", path, "nonesuch")
        self.bench(1, "--json", path, "--target", "nonesuch")
        self.assertEqual(path.read_text(), '"precious"')


class Files(Test):
    CASE = "beam46/10k/malloc"

    def compare(self, status: int, document: object) -> str:
        return self.bench(status, "compare", FIXTURE, self.write("new.json", document), "--brief")

    def test_flags_a_planted_slowdown_and_nothing_else(self) -> None:
        for drift in (1, 1.5):
            output = self.compare(1, slowed(self.CASE, 1.2, drift, drift))
            flagged = re.findall(r"^(\S+)/tally/.*SLOWER: 1\.20 to 1\.20 ", output, re.MULTILINE)
            self.assertEqual(set(flagged), {self.CASE})
            self.assertEqual(len(flagged), output.count("SLOWER"))

    def test_passes_drift(self) -> None:
        for memory, core in ((1, 1), (1.5, 1.5), (1, 1.6), (0.6, 1)):
            self.assertNotIn("SLOWER", self.compare(0, slowed(self.CASE, 1, memory, core)))

    def test_says_when_drift_may_hide_a_slowdown(self) -> None:
        self.assertIn("unclear", self.compare(0, slowed(self.CASE, 1.2, 0.8, 0.8)))

    def test_leaves_out_a_crowded_trial(self) -> None:
        document = slowed(self.CASE, 100)
        for entry in document["benchmarks"]:
            entry["crowded"] = entry["case"] == self.CASE
        self.assertIn("not compared: threads waited", self.compare(0, document))

    def test_a_gain_is_no_failure(self) -> None:
        self.assertIn("faster", self.compare(0, slowed(self.CASE, 0.7)))

    def test_a_new_failure_is_bad(self) -> None:
        document = fixture()
        document["benchmarks"][0]["error_message"] = "answer 3 is wrong"
        self.assertIn("FAILED: answer 3 is wrong", self.compare(1, document))

    def test_bad_input_never_blames_a_commit(self) -> None:
        newer, empty, zero = fixture(), fixture(), fixture()
        newer["context"]["tally_format"] = 2
        empty["benchmarks"] = []
        zero["benchmarks"][0]["real_time"] = 0
        self.assertIn("format 2", self.compare(125, newer))
        self.assertIn("nothing to compare", self.compare(125, empty))
        foreign: list[object] = [zero, [], {"context": {}}]
        for document in foreign:
            self.assertIn("not a file of", self.compare(125, document))
        self.bench(128, "compare", self.folder / "nonesuch", FIXTURE)
        self.bench(128, "compare", FIXTURE, FIXTURE, "--threshold", "nan")
        self.bench(128, "compare", FIXTURE, BENCH)


class Builds(Test):
    def fake(self, name: str, arguments: str = "") -> Path:
        path = self.folder / name
        path.write_text(
            f"#!{sys.executable} -BS\nimport fake_build\nfake_build.serve({arguments})\n"
        )
        path.chmod(0o755)
        return path

    def compare(self, status: int, arguments: str) -> str:
        return self.bench(
            status, "compare", self.fake("old"), self.fake("new", arguments), "--seconds=99"
        )

    def test_flags_a_planted_slowdown_and_nothing_else(self) -> None:
        output = self.compare(1, "1.2")
        self.assertRegex(output, r"planted/tally/threads:1 .* 1\.(1[6-9]|2[0-4]) .*SLOWER")
        self.assertIn("1 slower, 2 unchanged", output)

    def test_passes_a_build_against_itself(self) -> None:
        self.assertIn("3 unchanged", self.compare(0, ""))

    def test_passes_one_unlucky_process(self) -> None:
        self.assertIn("3 unchanged", self.compare(0, "1.3, first_only=True"))

    def test_a_new_failure_is_bad_and_the_rest_still_run(self) -> None:
        self.assertIn("FAILED: wrong sum", self.compare(1, "fault='wrong sum'"))
        self.assertIn("1 failed, 2 unchanged", self.compare(1, "fault='crash'"))

    def test_a_missing_build_is_skipped(self) -> None:
        self.bench(125, "compare", self.fake("old"), self.folder / "nonesuch")
        self.bench(128, "compare", BENCH, BENCH, "nonesuch")

    def test_the_real_program_answers(self) -> None:
        options = ["--tiny", "--threads=1,2", "--threshold=99999", "dot/10k"]
        self.assertIn("2 unchanged", self.bench(0, "compare", BENCH, BENCH, *options))


class Table(Test):
    def test_shows_each_compiler_and_every_miss(self) -> None:
        clang = fixture()
        clang["context"]["compiler"] = "Clang 19.1.7"
        clang["benchmarks"][0]["goals"][0].update(value=[1.1, 1.05, 1.15], verdict="missed")
        output = self.bench(0, "table", FIXTURE, self.write("clang.json", clang))
        self.assertIn("| GCC 12, 1 thread | GCC 12, 2 threads | Clang 19, 1 thread |", output)
        self.assertIn("| 1.10, **missed** |", output)
        self.assertIn("| Clang 19, 1 thread | 1.10 (1.05-1.15) |", output)
        self.assertIn("| `threads/sum` (2 cases) |", output)
        self.assertIn("| `threads/sum/256` |", self.bench(0, "table", "--each", FIXTURE))

    def test_refuses_a_run_without_goals(self) -> None:
        empty = self.write("empty.json", {**fixture(), "benchmarks": []})
        self.assertIn("no goal", self.bench(1, "table", empty))


class Report(Test):
    def test_draws_a_page_that_stands_alone(self) -> None:
        document, page = fixture(), self.folder / "run.html"
        document["context"]["host_name"] = "<node>"
        path = self.write("run.json", document)
        done = subprocess.run([BENCH, "report", path], capture_output=True, text=True)
        if "Install matplotlib" in done.stderr:
            self.skipTest("matplotlib is not installed")
        self.assertEqual(done.returncode, 0, done.stderr)
        text = page.read_text()
        self.assertIn("&lt;node&gt;", text)
        images = re.findall(r'alt="([^"]*)" src="data:image/svg\+xml;base64,([^"]*)"', text)
        self.assertEqual(len(images), len(re.findall(r"\b(src|href)=", text)))
        titles = {"What Tally replaces", "Cost against blocks", "Weak scaling", "Whole reductions"}
        self.assertLessEqual(titles, dict(images).keys())
        for _, data in images:
            self.assertTrue(ElementTree.fromstring(base64.b64decode(data)).tag.endswith("svg"))

        self.bench(0, "report", path, "--headline", self.folder / "plot.svg")
        self.assertIn("A switch per element", (self.folder / "plot.svg").read_text())
        self.assertIn("holds the results", self.bench(1, "report", path, "--output", path))


if __name__ == "__main__":
    unittest.main()
