"""The option --algorithm. It stands apart, so that the commands without it load no engine."""

from typing import Annotated

import typer

from preabridge.engines.algorithms import ALGORITHMS

ALGORITHM_HELP = f"One of {', '.join(ALGORITHMS)}. Parameters go by name, as in userbased:k=20,similarity=cosine."
OWN_HELP = "Your own model is module:Class, or java:lab.Mine with --classpath."
Algorithms = Annotated[list[str] | None, typer.Option("--algorithm", help=f"May repeat. {ALGORITHM_HELP} {OWN_HELP}")]
