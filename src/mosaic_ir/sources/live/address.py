"""What names a camera, and how it is shown without its password."""

from __future__ import annotations

import re
from pathlib import Path
from urllib.parse import quote

from mosaic_ir.errors import MosaicError

SCHEMES = ("rtsp", "rtsps", "http", "https")

_SCHEME = re.compile(r"\s*([a-z][a-z0-9+]+):[/\\]+", re.IGNORECASE)  # two letters at least: C:/ is a drive
_LOGIN = re.compile(r"[^/\\:@]+:(?![/\\]).*@")  # an address typed without its scheme
_DEVICE = re.compile(r"/dev/(video\d+|v4l/.+)")
_HOST = re.compile(r"(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?(?=[/?#]|$)", re.IGNORECASE)


def is_live(given: object) -> bool:
    """An address, a video device, or a camera's index. A file or folder of that name comes first."""
    if isinstance(given, int):
        return True
    if not isinstance(given, str | Path):
        return False
    text = str(given)
    if _DEVICE.fullmatch(text) or _SCHEME.match(text):
        return True
    return bool(re.fullmatch(r"\d{1,2}", text) or _LOGIN.match(text)) and not Path(text).exists()


def is_device(given: object) -> bool:
    return is_live(given) and (str(given).isdigit() or bool(_DEVICE.fullmatch(str(given))))


def shown(given: object) -> str:
    """An input as messages name it. Of an address only the host is left, since paths and queries hold passwords too."""
    text = str(given)
    if not is_live(given) or _DEVICE.fullmatch(text):
        return text
    if text.isdigit():
        return f"camera {text}"
    scheme, _, rest = _parts(text)
    host = _HOST.match(rest)
    return f"{scheme}{'://' * bool(scheme)}{host[0] if host else '...'}"


def hide_passwords(message: str) -> str:
    """Any text, with each address in it cut down to its host."""
    return re.sub(r"[a-zA-Z][a-zA-Z0-9+]+://\S*[^\s)'\".,]|[^\s/:@(]+:\S*@\S+", lambda found: shown(found[0]), message)


def url_of(given: object) -> str:
    """The address as FFmpeg needs it, which would take a /, ? or # in a password for the end of the host."""
    scheme, login, rest = _parts(str(given).strip())
    if scheme not in SCHEMES or not _HOST.match(rest):
        raise MosaicError(
            f"{shown(given)} is no camera address. Write it as rtsp://USER:PASSWORD@HOST/PATH, or with http://."
        )
    return f"{scheme}://{quote(login, safe=':%')}{'@' * bool(login)}{rest}"


def _parts(text: str) -> tuple[str, str, str]:
    """The scheme, the login, and the rest from the host on."""
    scheme = _SCHEME.match(text)
    rest = text[scheme.end() :] if scheme else text
    login, _, place = rest.rpartition("@")
    # In host/video?password=p@ss the @ belongs to the query. In user:p@s/s@host it does not: no = comes before it.
    if query := re.search(r"[/?][^@]*=", login):
        cut = rest.rfind("@", 0, query.start()) + 1
        if _HOST.match(rest[cut:]):
            login, place = rest[: max(cut - 1, 0)], rest[cut:]
    return scheme[1].lower() if scheme else "", login, place
