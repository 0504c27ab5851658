"""When two names mean one class. Models and data sets number their classes differently, so names decide."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

IGNORE = 255  # the id of a mask pixel that counts for nothing

_SPELLINGS = {
    "people": "person",
    "pedestrian": "person",
    "bike": "bicycle",
    "motorbike": "motorcycle",
    "colorcone": "colourcone",
    "unlabeled": "unlabelled",
    "background": "unlabelled",
}


def match_classes(names: Sequence[str], among: Sequence[str]) -> list[int | None]:
    """Where each name stands in `among`: as it is spelled, or else as other data sets spell that class."""
    wanted, offered = [plain(name) for name in names], [plain(name) for name in among]
    # A list that has both person and people means two things by them.
    free = {_SPELLINGS.get(name, name): offered.index(name) for name in reversed(offered) if name not in wanted}
    return [offered.index(name) if name in offered else free.get(_SPELLINGS.get(name, name)) for name in wanted]


@cache
def plain(name: str) -> str:
    """Without what differs between two typings of one name."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())
