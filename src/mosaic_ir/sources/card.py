"""A DJI card. The two cameras' stamps differ by a second or so, and the index starts again with each flight."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

_NAME = re.compile(r"DJI_(?:(\d{14})_)?(\d{4})_([TVWZ])(?![a-z])", re.IGNORECASE)
_LENSES = "VWZ"  # in order of choice: a fixed lens keeps one rig for the whole card
_MAX_SECONDS_APART = 5


class _Shot(NamedTuple):
    key: tuple[str, str, bool]  # folder, index, and whether it is a video
    seconds: float
    lens: str
    file: Path


def pair_card(visible: dict[Path, str], thermal: dict[Path, str]) -> tuple[list[tuple[Path, Path]], list[Path]]:
    """The (visible, thermal) files of each shot, and the photos left over because a shot has several."""
    photos = defaultdict(list)
    for shot in _shots(visible, _LENSES):
        photos[shot.key].append(shot)
    near = [
        (_LENSES.index(photo.lens), apart, photo.file, shot.file)
        for shot in _shots(thermal, "T")
        for photo in photos[shot.key]
        if (apart := abs(photo.seconds - shot.seconds)) <= _MAX_SECONDS_APART
    ]
    partners: dict[Path, Path] = {}
    used = set()
    for *_, rgb, ir in sorted(near):
        if ir not in partners and rgb not in used:
            partners[ir] = rgb
            used.add(rgb)
    return [(rgb, ir) for ir, rgb in partners.items()], sorted({rgb for *_, rgb, _ in near} - used)


def _shots(files: dict[Path, str], lenses: str) -> Iterable[_Shot]:
    for file, name in files.items():
        if (parts := _NAME.match(file.stem)) and parts[3].upper() in lenses:
            try:
                stamp = datetime.strptime(parts[1], "%Y%m%d%H%M%S") if parts[1] else datetime.min
            except ValueError:
                continue
            key = name.rpartition("/")[0], parts[2], file.suffix.lower() in (".mp4", ".mov")
            yield _Shot(key, (stamp - datetime.min).total_seconds(), parts[3].upper(), file)
