"""Whether a run is mended, or keeps PREA's bugs so that its numbers are PREA's own."""

from enum import Enum

from preabridge.errors import true_or_false


class Rules(Enum):
    """They decide the metrics, the ties in lists, and the default of each algorithm's `mended`."""

    MENDED = "mended"
    AS_PREA = "as-prea"
    # Only for a study or a model that was stored in format 1, which must go on as it began. It is AS_PREA, but that
    # rankers take every rating for a liking, `mended=true` mends training alone, and lists know no cold user.
    FORMAT_1 = "format-1"

    @property
    def as_prea(self) -> bool:
        return self is not Rules.MENDED


MENDED, AS_PREA, FORMAT_1 = Rules.MENDED, Rules.AS_PREA, Rules.FORMAT_1


def rules_for(as_prea: bool, engine_name: str) -> Rules:
    """The original has nothing but its own numbers to give."""
    return AS_PREA if true_or_false("as_prea", as_prea) or engine_name == "prea" else MENDED
