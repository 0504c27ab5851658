"""Made-up (settings, calibration) in the layouts of DJI's cameras, for `dji_jpeg`."""

import struct

import numpy as np


def _record(size, start, *fields):
    data = bytearray(start.ljust(size, b"\0"))
    for offset, layout, *values in fields:
        struct.pack_into("<" + layout, data, offset, *values)
    return bytes(data)


def _tag(letters):
    return b"\xff\xd2\xd1\xff" + letters


def _air_table(header, rows, columns, size):
    row, column = np.mgrid[:rows, :columns]
    words = np.r_[header, [-1] * (128 - len(header)) if header else [], (16384 - column * (70 + row)).ravel()]
    return words.astype(int).astype("<u2").tobytes().ljust(size, b"\xff")


def iirp(header=(1, 20), rows=56, columns=64, firmware=2):
    settings = _record(256, _tag(b"iirp"), (32, "5f", 18, 5, 0.95, 0.5, 25), (153, "2B2x2H", 0, firmware, 640, 512))
    return settings, _air_table(header, rows, columns, 23818)


def m2ea(header=(1, 3), rows=56):
    settings = _record(224, b"", (0, "5f", 25, 5, 0.95, 0.5, 25), (101, "8s", b"Mini_640"))
    return settings, _air_table(header, rows, 64, 23818)


def _curve(signals=(300, 1600, 4600, 9000, 15000), celsius=(-45, 0, 60, 120, 175)):
    return np.rint(10 * np.interp(np.arange(1 << 14), signals, celsius)).astype("<i2").tobytes()


def h20t(percent=100):
    drift, thermometers = (36, "3f4x3f", -150, 20, 800, 80, 0, -600), (136, "f24x2f", 35.5, 34.2, 36.1)
    fixed = (76, "2i3h", 21, -945, percent, 0, 300)
    return _record(2560, b"\xaa\x55\x12\x06", drift, fixed, thermometers, (326, "H", 20000)), _curve()


def xts():
    fields = {1164: 640, 1168: 512, 1186: 97, 1190: 500, 1192: 70, 1194: -14000, 1214: 300, 1224: 1500, 1228: 1480}
    fields |= {1234: 5000, 1236: 1000, 1238: 80, 1244: 1900, 1254: 400, 1256: 130, 1258: 2500}
    return _record(1260, b"Plug", *((offset, "h", value) for offset, value in fields.items())), _curve()


def girp(low_gain=0):
    air, sensor = (272, "2ih2ih", 36, 12000, 1000, 5, 2000, -5), (292, "hih", 7800, -3900, 3900)
    settings = _record(316, _tag(b"girp"), (32, "H2x4h", 0x55AA, 60, 50, 95, 230), (68, "h", low_gain), air, sensor)
    signals = 2200, 2600, 2800, 3000, 3500, 4000, 4500, 5000, 5500, 6000, 6656, 7400, 8200, 12400
    return settings, _curve(signals, (-30, -14, -6.8, 0, 15.9, 30.1, 42.5, 53.5, 63.7, 73.1, 84.4, 95.5, 106.6, 160))


NEWER = (1, 300, -1, -1, 1, 3, 1, 2, 0, 0, 1, 1)
CAMERAS = {
    "M3T": iirp(),
    "H20N": iirp((1, 66), 42, 88),
    "M4T": iirp(NEWER, 45, 88, firmware=3),
    "H30T": iirp((1, 281, -1, -1, 1, 3, 0, 1, 0, 0, 1, 1), 45, 88, firmware=3),
    "M2EA": m2ea(),
    "early M2EA": m2ea((), 24),
    "H20T": h20t(),
    "XT S": xts(),
    "M30T": girp(),
}
HIRP = _record(144, _tag(b"hirp")), b"HIDR"
