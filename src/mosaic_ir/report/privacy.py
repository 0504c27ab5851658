"""A result may be passed on, so it does not tell where its inputs lay."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path


def folder_hider(inputs: Iterable[Path]) -> Callable[[str], str]:
    """A function that shortens, in any message, /home/me/site/ir/1.tiff to ir/1.tiff."""
    folders = {file.parent for file in inputs}
    # Messages also name files that were not read, which lie somewhere below the folders further up.
    short = {f"{above}{os.sep}": "" for folder in folders for above in folder.parents if above.name}
    short |= {f"{folder}{os.sep}": f"{folder.name}/" for folder in folders if folder.name}
    longest_first = "|".join(map(re.escape, sorted(short, key=len, reverse=True)))
    at_start = re.compile(rf"(?<![\w./\\-])(?:{longest_first})")
    return (lambda text: at_start.sub(lambda found: short[found[0]], text)) if short else str
