"""How much of a table may be held in memory."""

import ctypes
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from crossentropy.core.errors import InputError

_SIZE = re.compile(r"\s*(\d+\.?\d*)\s*([KMGT]?)(?:i?B)?\s*", re.IGNORECASE)
_UNKNOWN = 8 * 2**30
_M_ARENA_MAX = -8  # From malloc.h.
TABLE_SHARE = 8  # Models make encoded copies and samples, and the interpreter needs its part.


def table_room() -> int:
    """The size in bytes past which a table goes to disk."""
    return memory_limit() // TABLE_SHARE


def memory_limit() -> int:
    """CROSSENTROPY_MEMORY (such as 2GB) if it is set, else the least of the machine's and the process's."""
    chosen = os.environ.get("CROSSENTROPY_MEMORY")
    if not chosen:
        return min(_physical(), *_control_groups(), *_resource_limits(), 2**62)
    if not (size := _SIZE.fullmatch(chosen)):
        raise InputError(f"CROSSENTROPY_MEMORY must be a size such as 500MB or 4GB, not {chosen!r}.")
    return int(float(size[1]) * 1024 ** " KMGT".index(size[2].upper() or " "))


def spare_address_space() -> None:
    """Under `ulimit -v`, keep glibc from reserving 64 MB for each thread: a gigabyte, once Polars starts."""
    if sys.platform == "linux" and _resource_limits():
        with suppress(AttributeError):  # Another C library, which has no such reserves.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _physical() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else _UNKNOWN


def _control_groups() -> list[int]:
    """The limits of a container or a batch job: those of this process's control groups and their parents."""
    limits = []
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2])
            for each in (group, *group.parents):
                for file in (f"{each}/memory.max", f"/memory{each}/memory.limit_in_bytes"):
                    with suppress(OSError, ValueError):
                        limits.append(int(Path(f"/sys/fs/cgroup{file}").read_text()))
    return limits


def _resource_limits() -> list[int]:
    if os.name != "posix":
        return []
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return [limit for limit in limits if limit > 0]
