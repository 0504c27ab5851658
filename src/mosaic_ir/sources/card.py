"""A camera's card, on which the two files of a shot do not share a name."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

from mosaic_ir.formats.metadata import read_capture

_NAME = re.compile(r"DJI_(?:(\d{14})_)?(\d{4})_([TVWZ])(?![a-z])", re.IGNORECASE)
_LENSES = "VWZ"  # in order of choice: a fixed lens keeps one rig for the whole card
_MAX_SECONDS_APART = 5
# A thermal file's name, its photo's name, and by how much the photo's number may be higher, the likeliest first.
_NUMBERED = [
    (re.compile(thermal, re.IGNORECASE), re.compile(visible, re.IGNORECASE), steps)
    for thermal, visible, steps in (
        (r"DJI_(\d{4})(?:_R\.JPG|\.TIFF?)", r"DJI_(\d{4})\.JPG", (0, 1, -1)),  # Zenmuse XT2, Mavic 2 Dual
        (r"IR_(\d{4,5})\.JPG", r"DC_(\d{4,5})\.JPG", (0, 1, -1)),  # FLIR's handheld cameras
        (r"IRX_(\d{4})\.JPG", r"MAX_(\d{4})\.JPG", (0,)),  # Autel
    )
]


class _Shot(NamedTuple):
    key: tuple[str, str, bool]  # folder, index, and whether it is a video
    seconds: float
    lens: str
    file: Path


def pair_card(visible: dict[Path, str], thermal: dict[Path, str]) -> tuple[list[tuple[Path, Path]], list[Path]]:
    """The (visible, thermal) files of each shot, and the photos left over because a shot has several.

    On a DJI card the two cameras' stamps differ by a second or so, and the index starts again with each flight.
    """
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


def pair_numbered(files: dict[Path, str]) -> list[tuple[Path, Path]]:
    """The (visible, thermal) files of cameras that give each file the next number."""
    pairs = []
    for thermal_name, visible_name, steps in _NUMBERED:
        thermal, visible = _by_number(files, thermal_name), _by_number(files, visible_name)
        for folder, frames in thermal.items():
            photos = visible[folder]
            ways = [[(photos[n + step], ir) for n, ir in frames.items() if n + step in photos] for step in steps]
            # Each thermal file lies between two photos. The clocks tell which is its own; failing that, the count does.
            ranked = [(_seconds_apart(way), -len(way), rank) for rank, way in enumerate(ways) if way]
            if ranked and (best := min(ranked))[0] <= _MAX_SECONDS_APART:
                pairs += ways[best[2]]
    return pairs


def _by_number(files: dict[Path, str], pattern: re.Pattern[str]) -> defaultdict[str, dict[int, Path]]:
    folders: defaultdict[str, dict[int, Path]] = defaultdict(dict)
    for file, name in files.items():
        if parts := pattern.fullmatch(file.name):
            folders[name.rpartition("/")[0]][int(parts[1])] = file
    return folders


def _seconds_apart(pairs: list[tuple[Path, Path]]) -> float:
    """0 where the files state no times."""
    times = ([read_capture(file).taken for file in pair] for pair in pairs[:: len(pairs) // 9 + 1])
    return median([abs((first - second).total_seconds()) for first, second in times if first and second] or [0])


def _shots(files: dict[Path, str], lenses: str) -> Iterable[_Shot]:
    for file, name in files.items():
        if (parts := _NAME.match(file.stem)) and parts[3].upper() in lenses:
            try:
                stamp = datetime.strptime(parts[1], "%Y%m%d%H%M%S") if parts[1] else datetime.min
            except ValueError:
                continue
            key = name.rpartition("/")[0], parts[2], file.suffix.lower() in (".mp4", ".mov")
            yield _Shot(key, (stamp - datetime.min).total_seconds(), parts[3].upper(), file)
