"""The one line for an error that the user or the machine caused. Any other is a bug, and keeps its traceback."""

from __future__ import annotations

import errno
import re

from mosaic_ir import extras
from mosaic_ir.errors import MosaicError

# OpenCV, PyTorch, ONNX Runtime, the loader of libraries and threads each have their own words for it, and no type.
_NO_MEMORY = re.compile(
    r"insufficient memory|out of memory|bad_alloc|bad allocation|(can't|cannot|failed to|unable to) allocate"
    r"|failed to map segment|can't start new thread|pthread_create failed",
    re.IGNORECASE,
)


def explained(error: Exception) -> str | None:
    if _lacks_memory(error):
        return "there is not enough memory. Free some, or give smaller frames, a smaller --size or a smaller batch."
    if isinstance(error, ModuleNotFoundError) and (extra := extras.extra_of(error.name or "")):
        return str(extras.missing(extra, "this command, with these options,"))
    if isinstance(error, OSError) and error.errno == errno.ENAMETOOLONG:
        return f"{error.filename}: the name is too long for this disk. Shorten it."
    return str(error) if isinstance(error, MosaicError | OSError) else None


def _lacks_memory(error: BaseException | None) -> bool:
    if error is None or isinstance(error, MemoryError):
        return error is not None
    quotes_the_user = isinstance(error, MosaicError) or getattr(error, "filename", None)
    said = not quotes_the_user and _NO_MEMORY.search(str(error))
    return bool(said) or getattr(error, "errno", None) == errno.ENOMEM or _lacks_memory(error.__cause__)
