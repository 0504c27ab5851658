"""Scenes, and the files that cameras would write of them."""

import io
import struct
from functools import cache

import cv2
import imagecodecs
import numpy as np
from PIL import Image

from mosaic_ir.formats.images import encode_image, write_image
from mosaic_ir.geometry import pixel_grid
from mosaic_ir.rig import Rig

R1, B, F, OFFSET, R2 = 15000.0, 1400.0, 1.0, -5000, 0.012
AIR = 0.006569, 0.01262, -0.002276, -0.00667, 1.9
FLIR_SETTINGS = {
    "emissivity": 1,
    "distance": 0,
    "reflected": 293.15,
    "air": 293.15,
    "window": 293.15,
    "window_transmission": 1,
    "air_transmission": 0,
    "humidity": 0.5,
}


@cache
def scene(seed=0, size_hw=(240, 320)):
    """Aligned (rgb, thermal) uint8 bands. They share their outlines, while each shape's brightness is unrelated."""
    rng = np.random.default_rng(seed)
    rgb, heat = np.full((*size_hw, 3), (90, 120, 70), np.uint8), np.full(size_hw, 100, np.uint8)
    for _ in range(120):
        shape = rng.uniform(0, size_hw[::-1]) + rng.uniform(-0.09, 0.09, (3, 2)) * size_hw[1]
        for band, colour in ((rgb, rng.integers(20, 256, 3).tolist()), (heat, int(rng.integers(10, 246)))):
            cv2.fillConvexPoly(band, np.int32(shape * 16), colour, cv2.LINE_AA, 4)
    noisy = cv2.GaussianBlur(heat, (0, 0), 1) + rng.normal(0, 1, size_hw)
    return rgb, noisy.clip(0, 255).astype(np.uint8)


def make_rig(zoom=1.5, degrees=1.0, shift=(6, -4), distortion=0.0, rgb_hw=(240, 320), thermal_hw=(96, 128)):
    centre, thermal_centre = (np.array([rgb_hw[::-1], thermal_hw[::-1]]) - 1) / 2
    linear = cv2.getRotationMatrix2D((0, 0), degrees, 1 / zoom)[:, :2]
    matrix = np.vstack([np.column_stack([linear, thermal_centre - linear @ (centre + shift)]), [0, 0, 1]])
    return Rig(matrix, rgb_hw, thermal_hw, distortion=distortion)


def record(rig, seed=0):
    """The scene as the rig's two cameras see it."""
    rgb, heat = scene(seed, rig.rgb_hw)
    return rgb, cv2.remap(heat, np.float32(rig.to_rgb(pixel_grid(rig.thermal_hw))), None, cv2.INTER_LINEAR)


def miss(found, true):
    """The mean distance between two rigs over the thermal frame, as a share of its width."""
    points = pixel_grid(true.thermal_hw)[::8, ::8]
    return np.linalg.norm(found.to_thermal(true.to_rgb(points)) - points, axis=-1).mean() / true.thermal_hw[1]


def save(path, content):
    if isinstance(content, bytes):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    else:
        write_image(path, content)
    return path


def save_pair(folder, name, bands):
    return save(folder / "vi" / f"{name}.png", bands[0]), save(folder / "ir" / f"{name}.png", bands[1])


def save_video(path, frames, fps):
    """Lossless, so that a test can tell which frame it got."""
    frames = list(frames)
    deep = [cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U] if frames[0].dtype == np.uint16 else []
    settings = [cv2.VIDEOWRITER_PROP_IS_COLOR, int(frames[0].ndim == 3), *deep]
    fourcc = cv2.VideoWriter.fourcc(*"FFV1")
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, fourcc, fps, frames[0].shape[1::-1], settings)
    for frame in frames:
        writer.write(frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()
    return path


def jpeg(pixels, segments=(), **tags):
    exif = Image.Exif()
    exif[0x8769] = details = {}
    for name, value in tags.items():
        (exif if name in ("Make", "Orientation") else details)[Image.ExifTags.Base[name]] = value
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", exif=exif, quality=95)
    added = b"".join(struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data for marker, data in segments)
    return file.getvalue()[:2] + added + file.getvalue()[2:]


def _parts(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def dji_jpeg(counts, enlarged=1, camera=None, **tags):
    """In degrees if `camera` is a pair from tests.dji_cameras; otherwise in an unknown encoding, which gives counts."""
    display, (settings, calibration) = np.zeros(np.multiply(counts.shape, enlarged), np.uint8), camera or (b"", b"")
    markers = (0xE4, 0xE2, 0xE3) if settings.startswith(b"Plug") else (0xE3, 0xE4, 0xE5)
    contents = zip(markers, (counts.astype("<u2").tobytes(), settings, calibration), strict=True)
    segments = [(marker, part) for marker, data in contents for part in _parts(data, 4000)]
    return jpeg(display, segments, Make="DJI", **tags)


def flir_counts(celsius, emissivity=1.0, reflected=20.0):
    def radiance(degrees):
        return R1 / (R2 * (np.exp(B / (degrees + 273.15)) - F)) - OFFSET

    return np.rint(emissivity * radiance(celsius) + (1 - emissivity) * radiance(reflected)).astype(np.uint16)


def fff(counts, *, storage="raw", order="<", photo=None, placement=None, time=0, fps=30, **settings):
    """FLIR's container for one frame. `time` is in seconds since 1970."""

    def picture(pixels, data):
        return struct.pack(order + "3H26x", 2, *pixels.shape[1::-1]) + data

    camera = bytearray(0x480)
    struct.pack_into(order + "H", camera, 0, 2)
    struct.pack_into(order + "8f", camera, 0x20, *{**FLIR_SETTINGS, **settings}.values())
    struct.pack_into(order + "3f12x5f", camera, 0x58, R1, B, F, *AIR)
    struct.pack_into(order + "if", camera, 0x308, OFFSET, R2)
    struct.pack_into(order + "IIh", camera, 0x384, *divmod(round(1000 * time), 1000), -60)
    struct.pack_into(order + "H", camera, 0x464, fps)
    frame = counts.astype(order + "u2").tobytes()
    if storage == "jpeg-ls":
        frame = imagecodecs.jpegls_encode(counts)
        frame = frame[:2] + frame[frame.index(b"\xff\xf7") :]  # cameras write no SPIFF header
    elif storage != "raw":
        frame = encode_image(counts.byteswap() if storage == "swapped png" else counts, ".png")
    records = {0x20: bytes(camera), 0x01: picture(counts, frame)}
    if photo is not None:
        records[0x0E] = picture(photo, encode_image(cv2.cvtColor(photo, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]], ".png"))
    if placement:
        records[0x2A] = struct.pack("<fhh8x", *placement)
    container, offset = struct.pack(order + "4s16x3I32x", b"FFF\0", 100, 64, len(records)), 64 + 32 * len(records)
    for kind, data in records.items():
        container += struct.pack(order + "H10xII12x", kind, offset, len(data))
        offset += len(data)
    return container + b"".join(records.values())


def flir_recording(frames, times, **settings):
    """A SEQ of those counts, or a CSQ with storage="jpeg-ls". `times` are seconds from the start."""
    return b"".join(fff(counts, time=1.7e9 + time, **settings) for counts, time in zip(frames, times, strict=True))


def flir_jpeg(counts, **given):
    """Capitalised names are EXIF tags, and the others go to `fff`."""
    tags = {name: given.pop(name) for name in list(given) if name[0].isupper()}
    parts = _parts(fff(counts, **given), 30000)
    segments = [(0xE1, b"FLIR\0\1" + bytes([index, len(parts) - 1]) + part) for index, part in enumerate(parts)]
    return jpeg(np.zeros((24, 32, 3), np.uint8), segments, **tags)
