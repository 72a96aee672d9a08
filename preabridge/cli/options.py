"""Options that several commands share."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

import typer

from preabridge.engines.algorithms import ALGORITHMS

SOURCE_HELP = "demo, a data set's name (such as ml-100k), a folder, a zip or a file."
DATA_PANEL = "Reading the data"
ENGINE_PANEL = "Engine"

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
        help=f"May repeat. Built in: {', '.join(name for name, entry in ALGORITHMS.items() if entry.builtin)}. "
        f"PREA only: {', '.join(name for name, entry in ALGORITHMS.items() if not entry.builtin)}. "
        "Parameters go by name, as in userbased:k=20,similarity=cosine. Your own model is module:Class.",
    ),
]

# These are the keyword arguments of `load`, under the same names.
ScaleBounds = Annotated[
    tuple[float, float] | None,
    typer.Option("--scale", metavar="MIN MAX", help="Default: the ratings' range.", rich_help_panel=DATA_PANEL),
]
CategoriesFile = Annotated[
    Path | None,
    typer.Option("--categories", help="A file of each item's categories.", rich_help_panel=DATA_PANEL),
]
TestFile = Annotated[
    Path | None,
    typer.Option("--test", help="Test ratings; the data is then the training set.", rich_help_panel=DATA_PANEL),
]
SplitFile = Annotated[
    Path | None,
    typer.Option("--split-file", help="PREA's split file: the test ratings.", rich_help_panel=DATA_PANEL),
]
Duplicates = Annotated[
    str | None,
    typer.Option(
        "--duplicates", help="For an item rated twice, keep the last or the mean.", rich_help_panel=DATA_PANEL
    ),
]
Columns = Annotated[
    str | None,
    typer.Option("--columns", metavar="USER,ITEM,RATING", help="By name or number.", rich_help_panel=DATA_PANEL),
]
Encoding = Annotated[
    str | None,
    typer.Option("--encoding", help="Of the files, if not UTF-8.", rich_help_panel=DATA_PANEL),
]
FirstUsers = Annotated[
    int | None, typer.Option("--first-users", help="Keep only the first N users.", rich_help_panel=DATA_PANEL)
]
Genres = Annotated[
    str | None,
    typer.Option(
        "--genres", help="Yahoo! Music's genres: given, or top for the top level.", rich_help_panel=DATA_PANEL
    ),
]
UserAttributesFile = Annotated[
    Path | None,
    typer.Option("--user-attributes", help="A file with a row for each user.", rich_help_panel=DATA_PANEL),
]


def typed(context: typer.Context, names: Collection[str]) -> dict[str, Any]:
    """Those of these parameters that the user gave, with their values."""
    sources = {name: context.get_parameter_source(name) for name in names}
    return {name: context.params[name] for name, source in sources.items() if source and source.name == "COMMANDLINE"}
