"""What kind of file this is, so that each is either read or called by its name."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal

from mosaic_ir.errors import MosaicError
from mosaic_ir.formats.tables import text_of

Kind = Literal["picture", "flir", "text", "video", "unread", "other"]

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm"})
VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".wmv", ".mpg", ".mpeg", ".mts", ".ts"})
TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
HEAD_BYTES = 512

_AS_PICTURE = "Convert it to JPEG, PNG or TIFF."
_AS_VALUES = "Export its temperatures as TIFF or CSV."
# These are told by suffix, since many start as a TIFF, a BMP or an AVI and would give only a preview.
_UNREAD_SUFFIXES = {
    **dict.fromkeys(
        (".dng", ".cr2", ".cr3", ".nef", ".arw", ".orf", ".rw2", ".raf"), ("a camera's raw photo", _AS_PICTURE)
    ),
    **dict.fromkeys((".heic", ".heif"), ("a HEIC photo", _AS_PICTURE)),
    **dict.fromkeys((".is2", ".is3"), ("a Fluke thermal file", _AS_VALUES)),
    **dict.fromkeys((".ats", ".sfmov", ".fpf", ".fcf"), ("a file of FLIR's research software", _AS_VALUES)),
    **dict.fromkeys((".raw", ".y16"), ("bare values of no stated size", "Save them as TIFF, or give them to Pair.")),
    ".bmt": ("a Testo thermal file", _AS_VALUES),
    ".irb": ("an InfraTec thermal file", _AS_VALUES),
    ".irg": ("an InfiRay thermal file", _AS_VALUES),
    ".ravi": ("an Optris recording", _AS_VALUES),
    ".xlsx": ("an Excel workbook", "If it holds temperatures, save it as CSV."),
}
_UNREAD_HEADS = {
    rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)": ("a HEIC photo", _AS_PICTURE),
    rb"....ftypavi[fs]": ("an AVIF picture", _AS_PICTURE),
    rb"GIF8[79]a": ("a GIF picture", _AS_PICTURE),
    rb"\xff\x0a|....JXL ": ("a JPEG XL picture", _AS_PICTURE),
    rb"\xff\x4f\xff\x51|....jP  ": ("a JPEG 2000 picture", _AS_PICTURE),
    rb"v/1\x01": ("an OpenEXR picture", "Convert it to TIFF."),
    rb"P[fF]\s+\d": ("a PFM picture", "Convert it to TIFF."),
    rb"8BPS": ("a Photoshop file", _AS_PICTURE),
    rb"SIMPLE  =": ("a FITS file", "Convert it to TIFF."),
    rb"\x93NUMPY": ("a NumPy array", "Save it as TIFF, or give it to Pair."),
    rb"\x89HDF": ("an HDF5 file", "Save its frames as TIFF."),
}
_HEADS: dict[Kind, bytes] = {
    "picture": rb"\xff\xd8\xff|\x89PNG|II[*+]\0|MM\0[*+]|BM....\0\0\0\0|RIFF....WEBP|P[2356]\s+[\d#]",
    "flir": rb"FFF\0",
    "video": rb"....(ftyp(?!M4A)|moov|mdat|wide)|\x1aE\xdf\xa3|RIFF....AVI |FLV\x01|\x30\x26\xb2\x75|nut/multi"
    rb"|\0\0\x01\xba|\0\0\0?\x01[\x06\x09\x40\x46\x67]|(....)?G.{187}(....)?G.{187}(....)?G",
}


def read_head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError as error:
        raise cannot_read(path, error) from error


def kind_of(head: bytes, suffix: str = "") -> Kind:
    if _unread(head, suffix):
        return "unread"
    if kind := next((kind for kind, pattern in _HEADS.items() if re.match(pattern, head, re.DOTALL)), None):
        return kind
    return "text" if head and not re.search(r"[\0-\x08]", text_of(head)) else "other"


def refusal(path: Path, wanted: Kind) -> MosaicError | None:
    """Why this file is not read as a picture, or as a video. None if it is one."""
    head = read_head(path)
    if unread := _unread(head, path.suffix):
        return MosaicError(f"{path} is {unread[0]}, which is not read. {unread[1]}")
    if not head:
        return MosaicError(f"{path} is empty. Copy it again.")
    if (kind := kind_of(head)) == wanted:
        return None
    found = {"picture": "a picture", "flir": "a FLIR recording", "video": "a video", "text": "text"}.get(kind)
    if found:
        return MosaicError(f"{path} is {found}, and no {wanted}. Check the file, and give it a suffix that fits.")
    usual = "a JPEG, PNG, TIFF, BMP or WebP file" if wanted == "picture" else "an MP4, MOV, AVI or MKV file"
    return MosaicError(f"{path} is no {wanted} of a kind that is read. Give {usual}.")


def cannot_read(path: object, error: OSError) -> MosaicError:
    return MosaicError(f"cannot read {path}: {error.strerror}. Check the path.")


def _unread(head: bytes, suffix: str) -> tuple[str, str] | None:
    by_content = (words for pattern, words in _UNREAD_HEADS.items() if re.match(pattern, head, re.DOTALL))
    return next(by_content, _UNREAD_SUFFIXES.get(suffix.lower()))
