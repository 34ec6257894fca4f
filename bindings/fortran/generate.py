#!/usr/bin/env python3
"""Translates the public headers into the Fortran modules in c/. Run it after changing a header.

With --check it changes nothing, and fails if c/ is out of date or src/ leaves out a function or an
option. With --layouts it writes a test that compares every field and constant with C's.
"""

import argparse
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEADERS = HERE.parents[1] / "include" / "tally"

# Headers of macros; C's own way to give names, for which src/orders.f90 stands in; and the headers
# and the option that only other bindings, or a library in place of MPI, use.
UNBOUND = {"linkage", "version", "named", "exchange", "outline", "processes"}

SCALARS = {
    "int": "integer(c_int)",
    "int32_t": "integer(c_int32_t)",
    "int64_t": "integer(c_int64_t)",
    "double": "real(c_double)",
    "char": "character(kind=c_char)",
}
# C does not say which pointer arguments are lists, or which may point into a device.
LISTS = {"list", "params", "outputs", "positions", "counts", "edges", "highs"}
ADDRESSES = {"numbers", "distances"}
KEPT = {"tally_array_param"}  # the function keeps the address
ZEROS = {"integer": "0", "real": "0", "character": "c_null_char"}
ZEROS |= {"type(c_ptr)": "c_null_ptr", "type(c_funptr)": "c_null_funptr"}


@dataclass
class Variable:
    name: str
    base: str
    const: bool
    stars: int
    length: str


@dataclass
class Function:
    result: Variable
    arguments: list[Variable]


@dataclass
class Header:
    name: str
    includes: list[str]
    constants: dict[str, str] = field(default_factory=dict)
    structs: dict[str, list[Variable]] = field(default_factory=dict)
    callbacks: list[Function] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    enums: list[str] = field(default_factory=list)


def parse_variables(text: str) -> list[Variable]:
    """One declaration, such as "int64_t origin[8], extent[8]"."""
    declaration = re.fullmatch(r"(const )?(?:struct )?(\w+)\b(.+)", text.strip())
    if not declaration:
        sys.exit(f"cannot translate the declaration '{text}'")
    variables = []
    for part in declaration[3].split(","):
        match = re.fullmatch(r"(?:[ *]|const\b)*(\w+)(?:\[(\w+)\])?", part)
        if not match:
            sys.exit(f"cannot translate the declaration '{text}'")
        const, stars = bool(declaration[1]), part.count("*")
        variables.append(Variable(match[1], declaration[2], const, stars, match[2] or ""))
    return variables


def parse_function(result: str, arguments: str) -> Function:
    parts = [] if arguments == "void" else arguments.split(",")
    return Function(parse_variables(result)[0], [parse_variables(part)[0] for part in parts])


def parse_header(path: Path) -> Header:
    text = path.read_text()
    header = Header(path.stem, re.findall(r'#include "tally/(?!linkage)(\w+)\.h"', text))
    text = re.sub(r"(?s:/\*.*?\*/)|(?m:^#.*)|TALLY_(\w+_DECLARATIONS|ANY_INT)", " ", text)
    for statement in re.findall(r"(?:[^;{]|\{.*?\})+", " ".join(text.split())):
        statement = statement.strip()
        if match := re.fullmatch(r"(?:typedef )?enum \w* ?\{(.*)\} ?(\w*)", statement):
            for constant in filter(str.strip, match[1].split(",")):
                name, value = constant.split("=")
                header.constants[name.strip()] = value.strip()
            header.enums.append(match[2])
        elif match := re.fullmatch(r"typedef struct \w+ \{(.*); \} (\w+)", statement):
            fields = match[1].split(";")
            header.structs[match[2]] = [v for part in fields for v in parse_variables(part)]
        elif match := re.fullmatch(r"typedef (\w+) \(\*(\w+)\)\((.*)\)", statement):
            header.callbacks.append(parse_function(f"{match[1]} {match[2]}", match[3]))
        elif match := re.fullmatch(r"([\w *]+)\((.*)\)", statement):
            header.functions.append(parse_function(match[1], match[2]))
        elif not re.fullmatch(r"typedef struct \w+ \w+", statement):
            sys.exit(f"{path.name}: cannot translate '{statement}'")
    return header


def wrapped(line: str, indent: int) -> str:
    margin = " " * indent
    lines = textwrap.wrap(line, 98, initial_indent=margin, subsequent_indent=margin + "    ")
    return " &\n".join(lines)


class Translator:
    def __init__(self, headers: list[Header]) -> None:
        self.types = dict(SCALARS)
        for header in headers:
            self.types |= dict.fromkeys(header.enums, "integer(c_int)")
            self.types |= {name: f"type(c_{name})" for name in header.structs}
            self.types |= {f.result.name: "type(c_funptr)" for f in header.callbacks}

    def value_type(self, variable: Variable) -> str:
        return "type(c_ptr)" if variable.stars else self.types[variable.base]

    def component(self, variable: Variable) -> str:
        kind = self.value_type(variable)
        zero = ZEROS.get(kind) or ZEROS.get(kind.partition("(")[0]) or f"c_{variable.base}()"
        length = f"({variable.length})" if variable.length else ""
        return f"    {kind} :: {variable.name}{length} = {zero}"

    def dummy(self, variable: Variable, nullable: bool) -> str:
        name = variable.name
        if variable.stars == 2:
            return f"type(c_ptr), intent(inout) :: {name}"
        if not variable.stars or variable.base not in self.types or name in ADDRESSES:
            return f"{self.value_type(variable)}, value :: {name}"
        intent = "in" if variable.const else "inout"
        is_list = name in LISTS or variable.base == "char"
        attributes = f"intent({intent})" + ", optional" * nullable
        attributes += ", target" * (variable.base in KEPT)
        return f"{self.types[variable.base]}, {attributes} :: {name}" + "(*)" * is_list

    def interface(self, function: Function, is_callback: bool) -> Iterator[str]:
        result = function.result
        kind = "subroutine" if result.base == "void" and not result.stars else "function"
        binding = "bind(C)" if is_callback else f'bind(C,name="{result.name}")'
        arguments = ", ".join(argument.name for argument in function.arguments)
        yield wrapped(f"{kind} c_{result.name}({arguments}) {binding}", 4)
        yield "      import"
        for argument in function.arguments:
            yield f"      {self.dummy(argument, nullable=not is_callback)}"
        if kind == "function":
            yield f"      {self.value_type(result)} :: c_{result.name}"
        yield f"    end {kind}"

    def module(self, header: Header) -> Iterator[str]:
        yield f"! Written by generate.py from tally/{header.name}.h, which has the contracts."
        yield f"module tally_c_{header.name}"
        yield "  use, intrinsic :: iso_c_binding"
        yield from (f"  use tally_c_{name}" for name in header.includes)
        yield "  implicit none"
        yield from [""] * bool(header.constants)
        for name, value in header.constants.items():
            yield f"  integer(c_int), parameter :: {name} = {value}"
        for name, fields in header.structs.items():
            yield from [
                "",
                f"  type, bind(C) :: c_{name}",
                *map(self.component, fields),
                "  end type",
            ]
        for callback in header.callbacks:
            yield from ["", "  abstract interface", *self.interface(callback, True)]
            yield "  end interface"
        yield from ["", "  interface"]
        for function in header.functions:
            yield from self.interface(function, False)
        yield from ["  end interface", "end module"]


def modules(headers: list[Header]) -> dict[Path, str]:
    translator = Translator(headers)
    files = {f"{header.name}.f90": list(translator.module(header)) for header in headers}
    files["tally_c.f90"] = [
        "! Written by generate.py: the C API as it is, with c_ before each type and function.",
        "module tally_c",
        *(f"  use tally_c_{header.name}" for header in headers),
        "end module",
    ]
    return {HERE / "c" / name: "\n".join(lines) + "\n" for name, lines in files.items()}


def omissions(headers: list[Header]) -> Iterator[str]:
    """What the headers have and the modules `tally` and `tally_mpi` do not use or export."""
    code = "".join(re.sub(r"!.*", "", path.read_text()) for path in (HERE / "src").glob("*.f90"))
    words = set(re.findall(r"\w+", code))
    exported = set(re.findall(r"\w+", (HERE / "src" / "tally.f90").read_text()))
    for header in headers:
        yield from (f.result.name for f in header.functions if f"c_{f.result.name}" not in words)
        yield from (name for name in header.constants if name not in exported)
        for name, fields in header.structs.items():
            used = set(re.findall(r"options%(\w+)", code)) | {"reserved"} | UNBOUND
            if name.endswith("_options"):
                yield from (f"{name}.{v.name}" for v in fields if v.name not in used)

    in_mpi = set(
        re.findall(r"(?:function|subroutine) (\w+)", (HERE / "mpi/tally_mpi.f90").read_text())
    )
    declared = re.findall(r"^\w+ (tally_\w+)\(", (HEADERS.parent / "tally_mpi.h").read_text(), re.M)
    yield from (name for name in declared if name not in in_mpi)


def write_layouts(headers: list[Header], folder: Path) -> None:
    """Pairs of expressions, in C and in Fortran, that must be equal."""
    pairs = [(name, f"int({name}, c_int64_t)") for header in headers for name in header.constants]
    structs = {name: fields for header in headers for name, fields in header.structs.items()}
    for name, fields in structs.items():
        pairs.append((f"sizeof({name})", f"c_sizeof(a_{name})"))
        for member in (variable.name for variable in fields):
            address = f"c_loc(a_{name}%{member}), c_loc(a_{name})"
            pairs.append((f"offsetof({name}, {member})", f"distance({address})"))
            pairs.append((f"sizeof((({name} *)0)->{member})", f"c_sizeof(a_{name}%{member})"))
    values = ",\n".join(c for c, _ in pairs)
    (folder / "layouts.c").write_text(
        "#include <stddef.h>\n#include <tally.h>\n"
        f"int64_t in_c(int n) {{ return (const int64_t[]){{{values}}}[n]; }}\n"
    )
    lines = [f"type(c_{name}), target :: a_{name}" for name in structs]
    lines += [f'call compare({n}, "{c}", &\n{fortran})' for n, (c, fortran) in enumerate(pairs)]
    (folder / "layouts.inc").write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--layouts", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    headers = [parse_header(p) for p in sorted(HEADERS.glob("*.h")) if p.stem not in UNBOUND]
    if options.layouts:
        write_layouts(headers, options.layouts)
        return
    problems = [f"Fortran has no counterpart of {name}" for name in omissions(headers)]
    for path, text in modules(headers).items():
        if not options.check:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            problems.append(f"{path} does not match its header; run {HERE / 'generate.py'}")
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
