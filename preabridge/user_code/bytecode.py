"""What compiled code does, without its docstrings and its layout on the page, and what it imports."""

import dis
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import resolve_name
from itertools import pairwise
from types import CodeType

FILLERS = ("NOP", "EXTENDED_ARG")  # they come and go with line breaks, and with the number of constants
DESCRIPTIVE = ("__doc__", "__firstlineno__")


def instructions_of(code: CodeType) -> list[object]:
    """Its arguments and instructions. Constants stand by value, so that a docstring among them moves nothing."""
    bytecode = dis.Bytecode(code)
    kept: list[dis.Instruction] = []
    for one in bytecode:
        if one.opname == "STORE_NAME" and one.argval in DESCRIPTIVE:
            kept.pop()
        elif one.opname not in FILLERS:
            kept.append(one)
    offsets = [one.offset for one in kept]

    def operand(one: dis.Instruction) -> object:
        if one.opcode in dis.hasconst:
            return code.co_consts[one.arg or 0]
        if one.opcode in dis.hasjrel:
            return bisect_left(offsets, one.argval)
        return one.argrepr or one.arg

    handlers = [[bisect_left(offsets, offset) for offset in entry[:3]] for entry in vars(bytecode)["exception_entries"]]
    steps = [(one.opname, operand(one)) for one in kept]
    return [code.co_varnames, code.co_argcount, code.co_kwonlyargcount, handlers, steps]


def _nested(code: CodeType) -> Iterator[CodeType]:
    """The code itself, and that of every function and class within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def imported_by(code: CodeType, package: str | None) -> Iterator[str]:
    """The modules that its import statements may name: `from a.b import c` gives a, a.b and a.b.c."""
    steps = _all_instructions(code)
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with suppress(ImportError):  # a relative import with no package
                parts = resolve_name("." * level.argval + step.argval, package).split(".")
                yield from (".".join(parts[: end + 1]) for end in range(len(parts)))
                yield from (".".join([*parts, member]) for member in members.argval or ())


def names_in(code: CodeType) -> set[str]:
    """The globals and attributes that it names."""
    return {name for one in _nested(code) for name in one.co_names}


def imports_by_name(code: CodeType) -> bool:
    """Whether it may import a module whose name it computes."""
    return not names_in(code).isdisjoint(("import_module", "__import__"))


def passed_whole(code: CodeType) -> set[str]:
    """The globals that it uses in any other way than by naming an attribute."""
    steps = _all_instructions(code)
    return {
        step.argval
        for step, following in pairwise(steps)
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and following.opname not in ("LOAD_ATTR", "LOAD_METHOD")
    }


def _all_instructions(code: CodeType) -> list[dis.Instruction]:
    return [step for one in _nested(code) for step in dis.get_instructions(one) if step.opname not in FILLERS]
