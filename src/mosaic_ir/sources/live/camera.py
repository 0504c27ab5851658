"""One connection to a camera, through OpenCV."""

from __future__ import annotations

import os
import socket
from collections.abc import Generator
from itertools import count
from urllib.parse import urlsplit

import cv2
import numpy as np

from mosaic_ir.formats.deep_video import Depth
from mosaic_ir.formats.video import VideoFrame
from mosaic_ir.limits import check_pixels
from mosaic_ir.sources.live.address import is_device, shown, url_of

TIMEOUT = 10.0  # seconds for an answer, and for a frame, which may have to wait for the next key frame
MAX_BEFORE_KEY = 100  # frames; a stream that refreshes in strips has no key frame to wait for

_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
_Y16 = cv2.VideoWriter.fourcc(*"Y16 ")  # a USB camera's 16-bit grey

# Otherwise OpenCV opens one stream at a time, and a dead camera would hold up the other's reconnection.
os.environ.setdefault("OPENCV_FFMPEG_IS_THREAD_SAFE", "1")


class Camera:
    def __init__(self, given: object, thermal: bool) -> None:
        self._given, self._thermal = given, thermal
        self._url = None if is_device(given) else url_of(given)
        self.recorded = False  # the address turned out to be that of a video file

    def frames(self) -> Generator[VideoFrame]:
        """Until the connection fails. None come if it cannot be made."""
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # its warnings may quote the address
        capture = self._open_address(self._url) if self._url else self._open_device()
        try:
            size_hw = int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)), int(capture.get(cv2.CAP_PROP_FRAME_WIDTH))
            check_pixels(shown(self._given), *size_hw)
            keyed = False
            for number in count():
                if (pixels := capture.read()[1]) is None:
                    return
                # Joined midway, H.265 gives grey smears until its next key frame.
                keyed = keyed or capture.get(cv2.CAP_PROP_FRAME_TYPE) not in (ord("P"), ord("B"))
                if keyed or number > MAX_BEFORE_KEY:
                    yield VideoFrame(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, _as_frame(pixels, size_hw))
        finally:
            capture.release()

    def why_silent(self) -> str:
        """OpenCV does not say why it failed, so the host is asked whether it is there at all."""
        if not self._url:
            return "Check that it is plugged in, that no other program uses it, and that this user may."
        try:
            address = urlsplit(self._url)
            socket.create_connection((address.hostname, address.port or _PORTS[address.scheme]), 2).close()
        except (socket.gaierror, ValueError):
            return "No such host or port is known. Check the address."
        except OSError as error:
            return f"It cannot be reached ({error.strerror or error}). Check the address, the port and the cable."
        return "The host is there. Check the user name, the password and the path."

    def _open_address(self, url: str) -> cv2.VideoCapture:
        wait = round(1000 * TIMEOUT)
        # Each further decoding thread would hold a frame back.
        options = [
            cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
            wait,
            cv2.CAP_PROP_READ_TIMEOUT_MSEC,
            wait,
            cv2.CAP_PROP_N_THREADS,
            1,
        ]
        capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, options)
        self.recorded = url.startswith("http") and 1 < capture.get(cv2.CAP_PROP_FRAME_COUNT) < 1e9
        if Depth.from_tag(int(capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT))) == Depth(16, True):
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)  # or the counts would be cut to their top 8 bits
        return capture

    def _open_device(self) -> cv2.VideoCapture:
        text = str(self._given)
        capture = cv2.VideoCapture(int(text)) if text.isdigit() else cv2.VideoCapture(text, cv2.CAP_V4L2)
        if self._thermal and capture.set(cv2.CAP_PROP_FOURCC, _Y16) and capture.get(cv2.CAP_PROP_FOURCC) == _Y16:
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        return capture


def _as_frame(pixels: np.ndarray, size_hw: tuple[int, int]) -> np.ndarray:
    if pixels.ndim == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    if pixels.dtype == np.uint8 and pixels.size == 2 * size_hw[0] * size_hw[1]:  # unconverted frames as bare bytes
        return pixels.view("<u2").reshape(size_hw)
    return pixels
