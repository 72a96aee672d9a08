"""Options that several commands share."""

from collections.abc import Callable, Collection
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from preabridge.data.splitters import SPLITTERS
from preabridge.engines.algorithms import ALGORITHMS, built_in
from preabridge.parameters import described

SOURCE_HELP = "demo, a data set's name (such as ml-100k), a folder, a zip or a file."
DATA_PANEL = "Reading the data"
ENGINE_PANEL = "Engine"

Command = Callable[..., None]
Reading = dict[str, Any]

Source = Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP, show_default=False)]
Seed = Annotated[int, typer.Option("--seed", help="The same seed gives the same numbers.")]
EngineName = Annotated[
    str, typer.Option("--engine", help="builtin, or prea for the original.", rich_help_panel=ENGINE_PANEL)
]
Prea = Annotated[
    Path | None,
    typer.Option(
        "--prea", help="The original PREA: a jar or folder. Default: PREA_HOME.", rich_help_panel=ENGINE_PANEL
    ),
]
Algorithms = Annotated[
    list[str] | None,
    typer.Option(
        "--algorithm",
        help=f"May repeat. Built in: {', '.join(built_in())}. "
        f"PREA only: {', '.join(name for name, entry in ALGORITHMS.items() if not entry.builtin)}. "
        "Parameters go by name, as in userbased:k=20,similarity=cosine. Your own model is module:Class.",
    ),
]
SplitBy = Annotated[str, typer.Option("--split-by", help=f"How to choose the test ratings: {described(SPLITTERS)}.")]


def _reading(kind: Any, flag: str, text: str, metavar: str | None = None) -> Any:
    return Annotated[kind | None, typer.Option(flag, help=text, metavar=metavar, rich_help_panel=DATA_PANEL)]


# By the names of `load`'s keyword arguments.
READING = {
    "categories": _reading(Path, "--categories", "A file of each item's categories."),
    "scale": _reading(tuple[float, float], "--scale", "Default: the ratings' range.", "MIN MAX"),
    "test": _reading(Path, "--test", "Test ratings; the data is then the training set."),
    "split_file": _reading(Path, "--split-file", "PREA's split file: the test ratings."),
    "duplicates": _reading(str, "--duplicates", "For an item rated twice, keep the last or the mean."),
    "columns": _reading(str, "--columns", "By name or number.", "USER,ITEM,RATING"),
    "encoding": _reading(str, "--encoding", "Of the files, if not UTF-8."),
    "first_users": _reading(int, "--first-users", "Keep only the first N users."),
    "genres": _reading(str, "--genres", "Yahoo! Music's genres: given, or top for the top level."),
    "user_attributes": _reading(Path, "--user-attributes", "A file with a row for each user."),
}


def reads_data(*left_out: str) -> Callable[[Command], Command]:
    """Give a command the reading options. It gets those that the user gave as one dict, in its parameter `reading`."""

    def add_options(command: Command) -> Command:
        @wraps(command)
        def with_options(**given: Any) -> None:
            reading = {name: value for name in READING if (value := given.pop(name, None)) is not None}
            command(**given, reading=reading)

        own = [one for one in signature(command).parameters.values() if one.name != "reading"]
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option)
            for name, option in READING.items()
            if name not in left_out
        ]
        vars(with_options)["__signature__"] = Signature([*own, *added])
        return with_options

    return add_options


def typed(context: typer.Context, names: Collection[str]) -> dict[str, Any]:
    """Those of these parameters that the user gave, with their values."""
    sources = {name: context.get_parameter_source(name) for name in names}
    return {name: context.params[name] for name, source in sources.items() if source and source.name == "COMMANDLINE"}
