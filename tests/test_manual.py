"""The manual's commands and examples, run as they are printed."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from mosaic_ir.datasets.synthetic.street import render_street
from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.formats.images import write_image
from mosaic_ir.thermal import Thermal

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def views(tmp_path, monkeypatch):
    street = render_street(3, (288, 560)).pair
    for name, columns in (("left", slice(0, 384)), ("right", slice(176, 560))):
        write_image(tmp_path / f"vi/{name}.png", street.rgb[:, columns])
        write_thermal(tmp_path / f"ir/{name}.tiff", Thermal(street.thermal.values[:, columns], "celsius"))
    monkeypatch.chdir(tmp_path)


def test_the_readmes_commands(mosaic, views):
    lines = [shlex.split(line, comments=True) for block in blocks("README.md", "sh") for line in block.splitlines()]
    commands = [words[1:] for words in lines if words[0] == "mosaic"]
    assert len(commands) >= 5
    for words in commands:
        run = mosaic(*words)
        assert run.status == 0, run
        assert "-o" not in words or any(Path(words[words.index("-o") + 1]).iterdir())


def test_the_readmes_program(views, capsys):
    exec(blocks("README.md", "python")[0], {})
    assert "person" in capsys.readouterr().out


def test_the_programs_of_the_python_page(views, capsys):
    street = render_street(3, (288, 384)).pair
    raw = (street.thermal.values[::2, ::2] * 100 + 27315).astype("uint16")
    names = {"some_frames": [(street.rgb, raw)], "rgb": street.rgb, "raw": raw}
    for block in blocks("docs/python.md", "python"):
        if not re.search(r"supervision|mosaic_ir\.train", block):  # tests/api runs the calls of the last
            exec(block, names)
    assert "celsius" in capsys.readouterr().out
    assert names["pair"].thermal.values == pytest.approx(street.thermal.values[::2, ::2], abs=0.02)


def test_a_fusion_block_of_ones_own(views):
    for band in ("vi", "ir"):
        shutil.copytree(band, f"MY_PAIRS/{band}")
    Path("MY_PAIRS/labels").mkdir()
    Path("MY_PAIRS/classes.txt").write_text("thing")
    Path("MY_PAIRS/labels/left.txt").write_text("0 0.5 0.5 0.2 0.2")
    exec(blocks("docs/training.md", "python")[0], {})
    assert b"blocks.0.share.weight" in Path("runs/gate/model.safetensors").read_bytes()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
