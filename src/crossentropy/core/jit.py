"""The one decorator that compiles kernels, with a disk cache that cannot go stale."""

import hashlib
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^from crossentropy\.([\w.]+) import", re.MULTILINE)
_DAMAGED = (EOFError, pickle.UnpicklingError)  # A crash can leave a file cut short, or full of zeros.


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(
    *, inline: bool = False, reorder: bool = False, inner: bool = False
) -> Callable[[Function], Function]: ...
def kernel(
    function: Any = None, /, *, inline: bool = False, reorder: bool = False, inner: bool = False
) -> Any:
    """Compile a function on its first call. It releases the GIL, and divides by zero as NumPy does.

    `inline` is for scalar formulas, so that the loops which call them vectorise. `reorder` lets the
    compiler regroup arithmetic, which a sum needs in order to vectorise; NaN and infinity keep their
    meaning. `inner` marks a kernel that only other kernels call: it compiles faster for having no way in
    from Python, and calling it from there crashes.
    """
    if function is None:
        return partial(kernel, inline=inline, reorder=reorder, inner=inner)
    compiled = numba.njit(
        function,
        nogil=True,
        error_model="numpy",
        fastmath={"contract", "reassoc", "nsz"} if reorder else {"contract"},
        forceinline=inline,
        no_cfunc_wrapper=True,
        no_cpython_wrapper=inner,
    )
    with suppress(RuntimeError):  # Numba's answer when no folder can be written; then nothing is cached.
        compiled._cache = _SourceCache(function)
    return compiled


def readonly(values: ArrayLike, dtype: DTypeLike = np.float64) -> Array:
    """A contiguous, read-only view: the one type of input array that a kernel need be compiled for."""
    view = np.ascontiguousarray(values, dtype=dtype).view()
    view.flags.writeable = False
    return view


class _SourceCache(FunctionCache):
    """Numba's cache watches a kernel's own file; this one also watches every file that it imports from."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _digest(function.__code__.co_filename)
        self._cache_file = _LabelledFiles(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports its whole compiler, which is slow; loading needs only the runtime."""
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs the cache, not the result.
            super().save_overload(signature, compiled)


class _LabelledFiles(IndexDataCacheFile):
    """Two processes that compile at once can claim the same file, so each file says what it holds."""

    def save(self, key: Any, compiled: Any) -> None:
        super().save(key, (self._source_stamp, key, compiled))

    def load(self, key: Any) -> Any:
        with suppress(*_DAMAGED):
            if (entry := super().load(key)) and entry[:2] == (self._source_stamp, key):
                return entry[2]
        return None

    def _load_index(self) -> Any:
        with suppress(*_DAMAGED):
            return super()._load_index()
        return {}


@cache
def _digest(file: str) -> str:
    files = [file]
    for known in files:
        files.extend(path for path in _read(known)[1] if path not in files)
    return hashlib.sha256(b"".join(_read(path)[0] for path in files)).hexdigest()


@cache
def _read(file: str) -> tuple[bytes, list[str]]:
    """A file's source, and the files of this package that it imports from."""
    source = Path(file).read_bytes()
    paths = (_ROOT / f"{name.decode().replace('.', '/')}.py" for name in _IMPORT.findall(source))
    return source, [str(path) for path in paths if path.is_file()]
