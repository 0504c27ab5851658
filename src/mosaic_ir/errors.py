"""What goes wrong, in words that a user can act on."""

from dataclasses import dataclass


class MosaicError(Exception):
    """Something that the user can mend. The message is one line: the file, the cause and the way out."""


@dataclass(frozen=True)
class Problem:
    """One item of a batch that was not processed, while the rest was."""

    name: str
    reason: str
