"""The thesis's experiments, as sweeps."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from preabridge.data.dataset import Dataset
from preabridge.data.readers import yahoo
from preabridge.data.scale import Scale

OSTA, RSTA, OFTA, RFTA = "optimal-suppression", "random-suppression", "optimal-forgery", "random-forgery"
OFSTA = "optimal-both"
ALIASES = {OSTA: "OSTA", RSTA: "RSTA", OFTA: "OFTA", RFTA: "RFTA", OFSTA: "OFSTA"}
MOVIELENS_100K_HASH = "8bcadfbbba89e621ced58412a47de6981c194a11379e50f2f36e6f582da8e07b"
YAHOO_SAMPLE_RATINGS = range(100_000, 200_001)  # the thesis says 150,000
SUPPRESSION_SELECTORS = ["random", "least-popular", "least-voted"]
FORGERY_SELECTORS = ["random", "most-popular", "most-voted"]
SELECTORS = {"suppress_by": SUPPRESSION_SELECTORS, "forge_by": FORGERY_SELECTORS}

PUBLISHED: list[dict[str, Any]] = [
    {"mechanisms": [OSTA], "algorithms": ["userbased", "itembased", "nmf"], "suppress_by": SUPPRESSION_SELECTORS},
    {"mechanisms": [RSTA], "algorithms": ["regsvd"], "suppress_by": SUPPRESSION_SELECTORS},
    {"mechanisms": [RFTA], "algorithms": ["userbased"], "forge_by": FORGERY_SELECTORS},
    {"mechanisms": [OFTA], "algorithms": ["userbased", "pmf"], "forge_by": FORGERY_SELECTORS},
    {"mechanisms": [OFSTA], "algorithms": ["userbased"]},
]
PUBLISHED_ON_YAHOO: list[dict[str, Any]] = [
    {"mechanisms": [RFTA], "algorithms": ["userbased"], "forge_by": FORGERY_SELECTORS},
    {"mechanisms": [OFTA], "algorithms": ["itembased"], "forge_by": FORGERY_SELECTORS},
    {"mechanisms": [OSTA], "algorithms": ["regsvd"]},
]
WHOLE_GRID: list[dict[str, Any]] = [
    {
        "mechanisms": [RSTA, RFTA, OSTA, OFTA, OFSTA],
        "algorithms": ["userbased", "itembased", "regsvd", "nmf", "pmf"],
        **SELECTORS,
    }
]


def suppresses(mechanism: str) -> bool:
    """Of a mechanism with one rate. The others forge."""
    return mechanism in (OSTA, RSTA)


def selectors_of(mechanism: str) -> list[str]:
    return SUPPRESSION_SELECTORS if suppresses(mechanism) else FORGERY_SELECTORS


def in_thesis(rows: pd.DataFrame) -> "pd.Series[bool]":
    """Which rows of a summary are of the thesis's settings."""
    selectors = ["", *SUPPRESSION_SELECTORS, *FORGERY_SELECTORS]
    return (
        rows["mechanism"].isin(list(ALIASES))
        & rows["suppress_by"].isin(selectors)
        & rows["forge_by"].isin(selectors)
        & rows["forged_values"].isin(["", "uniform"])
        & (rows["target"] == "population")
    )


def is_movielens_100k(data: Dataset) -> bool:
    """By its ratings and genres, whatever file they came from."""
    return data.content_hash == MOVIELENS_100K_HASH and data.scale == Scale(1, 5)


def is_yahoo_sample(described: Mapping[str, Any]) -> bool:
    """By layout and size, from a study's description of its data. With the data not public, there is no hash."""
    is_as_large = described["users"] == yahoo.THESIS_USERS and described["ratings"] in YAHOO_SAMPLE_RATINGS
    return bool(described["name"] == yahoo.NAME and is_as_large)
