"""The two parts of the thesis's results, one for each of its data sets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from preabridge.errors import unknown_name
from preabridge.thesis import claims, figures, yahoo_claims
from preabridge.thesis.experiments import PUBLISHED, PUBLISHED_ON_YAHOO, is_yahoo_sample
from preabridge.thesis.judging import Claim


@dataclass(frozen=True)
class Part:
    kind: str  # what a study's store calls a reproduction of it
    data: str  # what the thesis ran it on
    is_that_data: Callable[[Mapping[str, Any]], bool]  # given a study's description of its own
    sweeps: list[dict[str, Any]]
    figures: Sequence[figures.Figure]
    claims: Sequence[Claim]
    bands: str  # how they were set


PARTS = {
    "movielens": Part(
        "reproduction",
        "MovieLens 100K",
        lambda described: described["is_movielens_100k"],
        PUBLISHED,
        figures.ON_MOVIELENS,
        claims.CLAIMS,
        claims.BANDS,
    ),
    "yahoo": Part(
        "reproduction of the Yahoo part",
        "a sample of Yahoo! Music R2 with 356 users and about 150,000 ratings",
        is_yahoo_sample,
        PUBLISHED_ON_YAHOO,
        figures.ON_YAHOO,
        yahoo_claims.CLAIMS,
        yahoo_claims.BANDS,
    ),
}


def part_named(name: str) -> Part:
    if name not in PARTS:
        raise unknown_name("part of the thesis", name, PARTS)
    return PARTS[name]


def part_of(info: Mapping[str, Any]) -> Part | None:
    """The part that a stored study reproduces, if any."""
    return next((part for part in PARTS.values() if part.kind == info["kind"]), None)
