"""PREA's own command line, parsed strictly. PREA hangs on, or silently ignores, what is refused here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from preabridge.data.scale import Scale
from preabridge.engines.algorithms import ALGORITHMS, algorithm_named
from preabridge.engines.algorithms.base import Algorithm
from preabridge.engines.rules import AS_PREA
from preabridge.errors import InputError, unknown_name
from preabridge.support.parameters import Values, number_in
from preabridge.support.wording import counted

FLAGS = ("-f", "-s", "-a")
SPLIT_MODES = ("simple", "pred", "kcv")

_LLORMA = ("rank", "rate", "regulariser", "rounds", "models")
# Where the command line takes only some of the table's parameters; the others take all, in the table's order.
POSITIONAL = {
    "const": (),
    "nmf": ("factors", "regulariser", "rounds"),
    "rank": ("width",),
    "sgllorma": _LLORMA,
    "spllorma": (*_LLORMA, "threads"),
}
# Where the command line's fixed values are not those of run-all mode.
FIXED = {"nmf": {"validation": 0.2}, "sgllorma": {"validation": 0.2, "anchor_regulariser": 0.2}}
# All that PREA's command line knows, in the order in which it runs them.
ROW_NAMES = {
    "const": "Const",
    "avg": "AllAvg",
    "useravg": "UserAvg",
    "itemavg": "ItemAvg",
    "random": "Random",
    "userbased": "UserBsd",
    "itembased": "ItemBsd",
    "slopeone": "Slope1",
    "regsvd": "RegSVD",
    "nmf": "NMF",
    "pmf": "PMF",
    "bpmf": "BPMF",
    "nlpmf": "NLPMF",
    "npca": "NPCA",
    "rank": "Rnk",
    "sgllorma": "sgLRMA",
    "spllorma": "spLRMA",
}
VOTING_ROW_NAMES = {"userbased": "UserDft", "itembased": "ItemDft"}
RANK_ROW_ENDS = {"mean": "Mean", "asymmetric": "Asym"}
RUN_ALL_RANKS = {"sgllorma": (1, 3, 5), "spllorma": (1, 3, 5, 7, 10)}
RUN_ALL_ROW_NAMES = {
    "1.2": {"sgllorma": "gLRMA", "spllorma": "pLRMA"},
    "2.0": {"sgllorma": "sgLLR", "spllorma": "spLLR"},
}
RUN_ALL_CONSTANT = 3

Row = tuple[str, Algorithm]


@dataclass(frozen=True)
class Command:
    """The defaults are PREA's."""

    data: str = "movieLens_100K"
    test_share: float | None = 0.2
    split_file: str | None = None
    folds: int | None = None
    rows: tuple[Row, ...] | None = None  # None runs all

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> Command:
        command = cls()
        for flag, values in _by_flag(arguments).items():
            if flag == "-s":
                command = _with_split(command, values)
            elif flag == "-a" and values:
                command = replace(command, rows=tuple(_rows(_algorithm(values[0].lower(), values[1:]))))
            elif flag == "-f" and len(values) == 1:
                command = replace(command, data=values[0])
            else:
                wanted = "an algorithm and its parameters" if flag == "-a" else "one name: the ARFF file's"
                raise InputError(f"{flag} takes {wanted}.")
        return command


def run_all_rows(scale: Scale, version: str) -> list[Row]:
    """What PREA runs without -a, in its order."""
    total = scale.minimum + scale.maximum
    middle = total // 2 if scale.is_positive_whole else total / 2
    rows: list[Row] = []
    for name in ROW_NAMES:
        if name in RUN_ALL_RANKS:
            prefix = RUN_ALL_ROW_NAMES[version][name]
            rows += [(f"{prefix}{rank}", _as_prea(name, {"rank": rank})) for rank in RUN_ALL_RANKS[name]]
        else:
            rows += _rows(_as_prea(name, {"value": RUN_ALL_CONSTANT} if name == "const" else {}))
        if name in VOTING_ROW_NAMES:
            rows += _rows(_as_prea(name, {"default_vote": middle}))
    return rows


def _by_flag(arguments: Sequence[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for argument in arguments:
        if argument in groups:
            raise InputError(f"{argument} is given twice; PREA would ignore the first.")
        if argument in FLAGS:
            groups[argument] = []
        elif not groups or re.match(r"-[^\d.]", argument):
            raise unknown_name("flag", argument, (*FLAGS, "--engine", "--prea", "--seed"))
        else:
            groups[next(reversed(groups))].append(argument)
    return groups


def _with_split(command: Command, values: list[str]) -> Command:
    if values and values[0] not in SPLIT_MODES:
        raise unknown_name("split mode", values[0], SPLIT_MODES)
    if len(values) != 2:
        raise InputError("-s takes one of: simple TEST_SHARE, pred SPLIT_FILE, kcv FOLDS.")
    mode, value = values
    if mode == "pred":
        return replace(command, test_share=None, split_file=value.strip())
    number = number_in(value)
    if mode == "simple":
        if not 0 < number < 1:
            raise InputError(f"-s simple takes the test share, between 0 and 1, such as 0.2, not {value!r}.")
        return replace(command, test_share=number)
    if not (number >= 2 and number.is_integer()):
        raise InputError(f"-s kcv takes a whole number of folds, 2 or more, not {value!r}.")
    return replace(command, test_share=None, folds=int(number))


def _algorithm(name: str, values: list[str]) -> Algorithm:
    if name not in ROW_NAMES:
        raise unknown_name("algorithm", name, ROW_NAMES)
    names = POSITIONAL.get(name, tuple(one.name for one in ALGORITHMS[name].parameters))
    if name in VOTING_ROW_NAMES:
        return _as_prea(name, dict(zip(names, _neighbour_values(name, values), strict=False)))
    if len(values) != len(names):
        wanted = f"{counted(len(names), 'parameter')} ({', '.join(names)})" if names else "no parameters"
        raise InputError(f"-a {name} takes {wanted}, but was given {len(values)}.")
    return _as_prea(name, {**FIXED.get(name, {}), **dict(zip(names, values, strict=True))})


def _neighbour_values(name: str, values: list[str]) -> list[str]:
    if "usersim" in values or "itemsim" in values:
        raise InputError(
            "Similarities are not read from a file, as nothing shows that it was made from this training set. "
            "Leave out usersim or itemsim and its file, and they are computed."
        )
    if len(values) > 2 and (len(values) != 4 or values[2] != "default"):
        raise InputError(f"-a {name} takes [K [SIMILARITY [default VOTE]]], not {' '.join(values)!r}.")
    return values[:2] + values[3:]


def _rows(algorithm: Algorithm) -> list[Row]:
    name, parameters = algorithm.name, algorithm.values
    if name == "rank":
        return [
            (ROW_NAMES[name] + end, _as_prea(name, {**parameters, "loss": loss})) for loss, end in RANK_ROW_ENDS.items()
        ]
    return [((ROW_NAMES if parameters.get("default_vote") is None else VOTING_ROW_NAMES)[name], algorithm)]


def _as_prea(name: str, given: Values) -> Algorithm:
    return algorithm_named(name, given, AS_PREA)
