"""What `predict` and `recommend` share."""

from pathlib import Path
from typing import Annotated

import typer

from preabridge.cli.options import Classpath, Prea

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that fit saved.", show_default=False)]
Clamp = Annotated[bool, typer.Option("--clamp", help="Keep predictions on the rating scale, as a mended model does.")]
OPENING = {"prea": Prea, "classpath": Classpath}
