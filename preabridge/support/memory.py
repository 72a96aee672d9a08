"""How much memory this process may still take."""

import ctypes
import platform
import sys

M_ARENA_MAX = -8  # glibc's


def address_space_left() -> int | None:
    """In bytes, under a limit such as `ulimit -v` sets. None where there is none."""
    if sys.platform != "linux":
        return None
    import resource

    if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) == resource.RLIM_INFINITY:
        return None
    import psutil

    return max(limit - int(psutil.Process().memory_info().vms), 0)


def share_arenas() -> None:
    """glibc reserves 64 MB of address space for each new thread, and the JVM starts many."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 2)


def free_bytes() -> int:
    import psutil

    free, left = int(psutil.virtual_memory().available), address_space_left()
    return free if left is None else min(free, left)
