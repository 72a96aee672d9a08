"""Cutting a table with a row for each user into blocks, so that memory does not grow with the whole table."""

from collections.abc import Iterator

BLOCK_CELLS = 1 << 18


def user_blocks(users: int, columns: int) -> Iterator[tuple[int, int]]:
    size = max(BLOCK_CELLS // columns, 1)
    return ((first, min(first + size, users)) for first in range(0, users, size))
