"""A result may be passed on, so it does not tell where its inputs lay."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path


def folder_hider(inputs: Iterable[Path]) -> Callable[[str], str]:
    """A function that shortens, in any message, /home/me/site/ir/1.tiff to ir/1.tiff."""
    folders = {folder for file in inputs for folder in (file.parent, file.parent.parent) if folder.name}
    short = {f"{folder}{os.sep}": f"{folder.name}/" for folder in folders}
    longest_first = re.compile("|".join(map(re.escape, sorted(short, key=len, reverse=True))))
    return (lambda text: longest_first.sub(lambda found: short[found[0]], text)) if short else str
