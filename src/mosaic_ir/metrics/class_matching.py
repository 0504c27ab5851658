"""When two names mean one class. Models and data sets number their classes differently, so names decide."""

from __future__ import annotations

import re
from collections.abc import Sequence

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
    """Where each name stands in `among`: as it is spelled, or else as public data sets spell that class."""
    by_key = {_key(name): among.index(name) for name in reversed(among)}
    return [among.index(name) if name in among else by_key.get(_key(name)) for name in names]


def _key(name: str) -> str:
    plain = re.sub(r"[\s_-]", "", name.casefold())
    return _SPELLINGS.get(plain, plain)
