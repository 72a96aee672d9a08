"""The thesis's experiments, as sweeps."""

from typing import Any

from preabridge.data.dataset import Dataset
from preabridge.data.scale import Scale
from preabridge.privacy.mechanisms.quotas import THESIS_MECHANISMS

MOVIELENS_100K_HASH = "8bcadfbbba89e621ced58412a47de6981c194a11379e50f2f36e6f582da8e07b"
SUPPRESSION_SELECTORS = ["random", "least-popular", "least-voted"]
FORGERY_SELECTORS = ["random", "most-popular", "most-voted"]
SELECTORS = {"suppress_by": SUPPRESSION_SELECTORS, "forge_by": FORGERY_SELECTORS}

PUBLISHED: list[dict[str, Any]] = [
    {
        "mechanisms": ["optimal-suppression"],
        "algorithms": ["userbased", "itembased", "nmf"],
        "suppress_by": SUPPRESSION_SELECTORS,
    },
    {"mechanisms": ["random-suppression"], "algorithms": ["regsvd"], "suppress_by": SUPPRESSION_SELECTORS},
    {"mechanisms": ["random-forgery"], "algorithms": ["userbased"], "forge_by": FORGERY_SELECTORS},
    {"mechanisms": ["optimal-forgery"], "algorithms": ["userbased", "pmf"], "forge_by": FORGERY_SELECTORS},
    {"mechanisms": ["optimal-both"], "algorithms": ["userbased"]},
]
WHOLE_GRID: list[dict[str, Any]] = [
    {
        "mechanisms": THESIS_MECHANISMS,
        "algorithms": ["userbased", "itembased", "regsvd", "nmf", "pmf"],
        **SELECTORS,
    }
]


def is_movielens_100k(data: Dataset) -> bool:
    """By its ratings and genres, whatever file they came from."""
    return data.content_hash == MOVIELENS_100K_HASH and data.scale == Scale(1, 5)
