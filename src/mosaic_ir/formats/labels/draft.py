"""model-labelled.json: what `mosaic label` wrote, so that corrections find the measured frames again."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from mosaic_ir.formats.labels.text import read_json
from mosaic_ir.formats.writing import write_bytes

DRAFT = "model-labelled.json"
TOOLS = "tools"  # the folder of the same labels as each labelling tool imports them
# Tools rename pictures, move them and strip their tags, but all keep this part of the name.
MARK = re.compile("mosaic-[0-9a-f]{10}")


class DraftFrame(BaseModel):
    name: str  # ends in its mark
    source: str  # its name among the inputs
    split: str
    rgb: str | None = None  # paths below the folder
    thermal: str | None = None
    night: bool | None = None


class Draft(BaseModel):
    format_version: Literal[1] = 1
    labelled_by: str  # empty where the frames came without labels
    frames: list[DraftFrame]
    digests: dict[str, str]  # of each label file and list as it was written, by its path below the folder


def read_draft(folder: Path) -> Draft:
    return read_json(folder / DRAFT, Draft, "MOSAIC")


def write_draft(folder: Path, draft: Draft) -> None:
    write_bytes(folder / DRAFT, draft.model_dump_json(indent=1).encode())


def mark_of(content: bytes) -> str:
    return f"mosaic-{hashlib.sha256(content).hexdigest()[:10]}"


def digest_of(path: Path) -> str:
    """Blind to line endings, which copying between systems may change."""
    return hashlib.sha256(b" ".join(path.read_bytes().split())).hexdigest()[:16]
