"""What a video's container says of its own length. A frame count does not tell: a trimmed clip keeps unshown frames."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

_MATROSKA = b"\x1aE\xdf\xa3"
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")


class Container(NamedTuple):
    cut_short: bool = False  # it declares more bytes than the file has
    seconds: float | None = None  # that are shown of an MP4 or MOV


def read_container(path: Path) -> Container:
    size = path.stat().st_size
    with path.open("rb") as file, suppress(struct.error, LookupError, ZeroDivisionError):
        head = file.read(12)
        if head.startswith(b"RIFF"):  # a recorder that cannot seek leaves all ones
            return Container(size < 8 + int.from_bytes(head[4:8], "little") < 1 << 32)
        if head.startswith(_MATROSKA):
            return Container(_segment_end(file) > size)
        if head[4:8] in _FIRST_BOXES:
            boxes = {name: (start, end) for name, start, end in _boxes(file, 0, size)}
            if any(boxes[name][1] > size for name in (b"moov", b"moof", b"mdat") if name in boxes):
                return Container(True)
            if b"moov" not in boxes:  # the index is written last
                return Container(True)
            return Container(False, None if b"moof" in boxes else _track_seconds(file, *boxes[b"moov"]))
    return Container()


def _segment_end(file: BinaryIO) -> int:
    """0 where it is left open, as by a recorder that streams."""

    def skip_name_and_read_size(place: int) -> int:
        file.seek(place + 4)
        first = file.read(1)
        width = 9 - first[0].bit_length()
        all_ones = (1 << 7 * width) - 1
        size = int.from_bytes(first + file.read(width - 1)) & all_ones
        return 0 if size == all_ones else file.tell() + size

    return skip_name_and_read_size(skip_name_and_read_size(0))


def _boxes(file: BinaryIO, place: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Each box's name, and where its content starts and ends (ISO/IEC 14496-12)."""
    while place + 8 <= end:
        file.seek(place)
        size, name = struct.unpack(">I4s", file.read(8))
        size = int.from_bytes(file.read(8)) if size == 1 else size or end - place
        if size < 8:
            return
        yield name, file.tell(), place + size
        place += size


def _track_seconds(file: BinaryIO, start: int, end: int) -> float | None:
    """The first picture track's duration, which is that of its edit list."""

    def content(place: int, stop: int) -> bytes:
        file.seek(place)
        return file.read(min(stop - place, 128))

    boxes = list(_boxes(file, start, end))
    movie = {name: content(*span) for name, *span in boxes}[b"mvhd"]
    (ticks_a_second,) = struct.unpack_from(">I", movie, 20 if movie[0] else 12)
    for kind, *span in boxes:
        if kind == b"trak":
            track = {name: content(*inner) for name, *inner in _boxes(file, *span)}[b"tkhd"]
            if any(track[-8:]):  # its width and height
                return int.from_bytes(track[28:36] if track[0] else track[20:24]) / ticks_a_second or None
    return None
