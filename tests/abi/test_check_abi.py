"""Plants changes in a copy of the headers: the check must refuse breaks and allow growth."""

import shutil
import tempfile
import unittest
from pathlib import Path

from check_abi import INCLUDE, breaks, describe

SONAME = "libtally.so.0"
SYMBOLS = ["tally_allocate", "tally_context_create", "tally_plan_create", "tally_version"]
BASELINE = describe(SONAME, SYMBOLS)
COLUMN_END = "int64_t reserved[2];\n} tally_column;"


def report(*edits: tuple[str, str], symbols: list[str] = SYMBOLS) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        include = shutil.copytree(INCLUDE, Path(scratch) / "include")
        header = include / "tally" / "core.h"
        for old, new in edits:
            assert old in header.read_text(), old
            header.write_text(header.read_text().replace(old, new))
        return breaks(BASELINE, describe(SONAME, symbols, include))


class Breaks(unittest.TestCase):
    def test_removed_function(self) -> None:
        self.assertIn("tally_version", report(symbols=SYMBOLS[:-1]))

    def test_narrower_parameter(self) -> None:
        self.assertIn(
            "tally_allocate", report(("int64_t bytes, void **", "int32_t bytes, void **"))
        )

    def test_added_parameter(self) -> None:
        self.assertIn("tally_version", report(("tally_version(void)", "tally_version(int)")))

    def test_swapped_fields(self) -> None:
        self.assertIn("offset changed", report(("line, column;", "column, line;")))

    def test_field_of_another_type_and_the_same_size(self) -> None:
        self.assertIn("workspace_limit", report(("int64_t workspace_l", "double workspace_l")))

    def test_renumbered_enumerator(self) -> None:
        self.assertIn("TALLY_U64", report(("TALLY_U64 = 9", "TALLY_U64 = 10")))

    def test_grown_struct(self) -> None:
        self.assertIn("size changed", report((COLUMN_END, "int64_t added; " + COLUMN_END)))

    def test_break_beside_a_use_of_reserved(self) -> None:
        use = (COLUMN_END, "int64_t added, reserved[1];\n} tally_column;")
        self.assertIn("user", report(use, ("void *user; ", "double user; ")))


class Growth(unittest.TestCase):
    def test_no_change(self) -> None:
        self.assertEqual(report(), "")

    def test_added_function(self) -> None:
        self.assertEqual(report(symbols=[*SYMBOLS, "tally_reduce"]), "")

    def test_added_enumerator(self) -> None:
        self.assertEqual(report(("TALLY_U64 = 9", "TALLY_U64 = 9, TALLY_F16 = 10")), "")

    def test_some_of_reserved(self) -> None:
        self.assertEqual(
            report((COLUMN_END, "int32_t a, b; int64_t reserved[1];} tally_column;")), ""
        )

    def test_all_of_reserved(self) -> None:
        self.assertEqual(report((COLUMN_END, "double a; const char *b;} tally_column;")), "")


if __name__ == "__main__":
    unittest.main()
