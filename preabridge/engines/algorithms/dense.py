"""Tables with a number for each pair of items, which some algorithms need by nature."""

from preabridge.errors import EngineError
from preabridge.support.memory import free_bytes

BLOCK_ITEMS = 256  # a table is worked on this many rows at a time, so that no step needs a second
WORKING_BLOCKS = 4


def row_blocks(items: int) -> list[slice]:
    return [slice(first, first + BLOCK_ITEMS) for first in range(0, items, BLOCK_ITEMS)]


def require_memory(name: str, items: int, tables: float, instead: str) -> None:
    needed, free = 8 * items * (tables * items + WORKING_BLOCKS * BLOCK_ITEMS), free_bytes()
    if needed > free:
        raise EngineError(
            f"{name} needs {needed / 1e9:,.1f} GB of memory for {items:,} items, and {free / 1e9:,.1f} GB is free. "
            f"Use {instead}, whose need follows the ratings, or keep fewer items."
        )
