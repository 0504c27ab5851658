import numpy as np
import pytest

from mosaic_ir.errors import MosaicError
from mosaic_ir.tracking.zone_file import ZoneFile

TRIANGLE = "points: [[10, 10], [90, 10], [50, 60]]"
FILE = f"""size: [320, 240]
zones:
  - name: No
    {TRIANGLE}
    classes: People, car
    stay: 1.5
    max_celsius:
lines:
  - {{name: 007, points: [[0, 100], [320, 110]], direction: Down}}
ignore:
  - {TRIANGLE}
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "zones.yaml").write_bytes(text.encode(encoding))
        return ZoneFile(tmp_path / "zones.yaml", ("person", "car")).on_grid((480, 640))

    return read


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_file_as_people_type_it(read, encoding, newline):
    zones = read(FILE.replace("\n", newline), encoding)
    (zone,), (line,), (ignored,) = zones.zones, zones.lines, zones.ignore
    assert (zone.name, zone.classes, zone.stay, zone.max_celsius) == ("No", ("person", "car"), 1.5, None)
    assert (line.name, line.direction, ignored.name) == ("007", "down", "ignored area 1")
    assert zone.points.tolist() == [[20, 20], [180, 20], [100, 120]]


def test_fractions(read):
    assert read("size: [1, 1]\nlines: [{points: [[0, .5], [1, .5]]}]").lines[0].points.tolist() == [
        [0, 240],
        [640, 240],
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no zones"),
        ("- a\n- b", "keys with values"),
        ("zones:\n\t- name: a", "line 2"),
        (FILE + "zones: []", "zones is given twice"),
        (FILE.replace("stay", "stays"), "stays: no such key"),
        (FILE.replace("1.5", "1,5"), "stay.*'1,5'"),
        (FILE.replace("1.5", "nan"), "stay"),
        (FILE.replace("car", "cat"), "finds no 'cat'.*person, car"),
        (FILE.replace("Down", "left"), "up or down"),
        (FILE.replace("240]", "180]"), "another shape"),
        (FILE.replace("[320, 110]", "[0, 100]"), "starts where it ends"),
        (f"zones: [{{name: a, {TRIANGLE}}}, {{name: a, {TRIANGLE}}}]", "two zones"),
        ("zones: [{points: [[0, 0], [90, 90], [90, 0], [0, 90]]}]", "crosses itself"),
        ("zones: [{points: [[0, 0], [5, 5], [9, 9]]}]", "encloses nothing"),
        ("zones: [{points: [[0, 0], [1, 0], [.5, .5]]}]", "fractions"),
        ("lines: [{points: [[900, 0], [900, 400]]}]", "outside the 640x480"),
    ],
)
def test_faults_are_named(read, text, cause):
    with pytest.raises(MosaicError, match=f"zones.yaml.*{cause}"):
        read(text)


def test_no_damage_to_a_file_gives_a_traceback(read):
    random, refused = np.random.default_rng(0), 0
    for _ in range(150):
        at = random.integers(len(FILE))
        try:
            read(FILE[:at] + random.choice(list("[]{}:,-&*!'\n 9é\0")) + FILE[at + random.integers(3) :])
        except MosaicError:
            refused += 1
    assert 50 < refused < 150
