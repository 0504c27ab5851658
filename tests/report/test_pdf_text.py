import shutil
import subprocess

import pytest
from reportlab.platypus import SimpleDocTemplate

from mosaic_ir.report.pdf.text import REGULAR, Text, _printable, _runs, is_rtl, width_of

NAMES = ["Façade <b>é</b>", "στέγη крыша", "屋顶 屋根の 지붕", "גג", "หลังคา", "ጣሪያ", "სახურავი"]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on the PATH")
def test_names_in_any_script_can_be_found_again(tmp_path):
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build([Text(name, 14) for name in [*NAMES, "سقف छत किताब கூரை"]])
    text = subprocess.run(["pdftotext", tmp_path / "a.pdf", "-"], capture_output=True, check=True).stdout.decode()
    assert [name for name in NAMES if name.replace(" ", "") not in text.replace(" ", "")] == []
    assert "U+" not in text


@pytest.mark.parametrize(
    ("text", "from_the_left"),
    [("roof גג 12 בית end", ["roof", "בית", "12", "גג", "end"]), ("גג DJI 3.5 בית", ["בית", "DJI 3.5", "גג"])],
)
def test_right_to_left_runs_are_put_in_order(text, from_the_left):
    assert [run.text.strip() for run in _runs(text, REGULAR, is_rtl(text)) if run.text.strip()] == from_the_left


def test_only_prose_takes_its_direction_from_its_first_letter():
    line = "حائط/DJI_0452 is shown."
    assert (Text(line).rtl, Text(line, prose=True).rtl) == ([False], [True])
    assert [run.text for run in _runs(line, REGULAR)] == ["حائط", "/DJI_0452 is shown."]


def test_a_letter_that_no_font_has_is_written_as_its_code():
    assert _printable("a\udce9\U00013000\0") == "a[U+DCE9][U+13000][U+0000]"


@pytest.mark.parametrize("text", ["屋" * 82, "x" * 300, "many short words " * 30])
def test_lines_fit_and_lose_nothing(text):
    wrapped = Text(text, 10)
    wrapped.wrap(120, 999)
    assert max(map(width_of, wrapped.lines)) <= 12.001
    assert "".join(wrapped.lines).replace(" ", "") == text.replace(" ", "")
