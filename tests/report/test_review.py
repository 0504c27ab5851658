"""From the inspector's clicks in the page to the PDF and the lists."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
from selenium.webdriver import ActionChains

from mosaic_ir.formats.bands import write_thermal
from mosaic_ir.thermal import Thermal


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext on the PATH")
def test_edits_reach_the_pdf_and_the_lists_without_the_card(browser, screen, mosaic, tmp_path):
    values = np.random.default_rng(0).normal(20, 0.05, (60, 80))
    values[5:10, 5:10], values[45:50, 60:65], values[30, 40] = 50, 40, 20.4
    write_thermal(tmp_path / "card/roof.tiff", Thermal(values, "celsius"))
    out = tmp_path / "out"
    assert mosaic("survey", tmp_path / "card", "-o", out).status == 0
    shutil.rmtree(tmp_path / "card")

    screen.open(out)
    screen.wait(lambda: screen("#stage canvas"))
    assert not screen("#save")
    screen.click("#finds button")
    screen.set("#finds textarea", "=Loose clamp, 屋顶")
    screen.click("#add-spot")
    screen.run("document.getElementById('stage').scrollIntoView()")
    ActionChains(browser, duration=0).move_to_element_with_offset(*screen("#stage"), 4, 4).click().perform()
    screen.set("[name=client]", "Крыша & Co")
    screen.set("#span", 50)
    screen.set("#level", 35)
    screen.click("#keep-look")
    browser.refresh()
    rows = screen.texts("#ranks td:is(:nth-child(4), :nth-child(5))")
    assert rows == ["40.0 °C", "+20.0 K", "20.4 °C", "+0.4 K"]
    browser.execute_cdp_cmd("Page.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    screen.click("#save")
    saved = tmp_path / screen.texts("#edit-state code")[0].split()[-1]
    screen.wait(saved.exists)

    assert mosaic("survey", "-o", out, "--edits", saved).status == 0
    with (out / "findings.csv").open(encoding="utf-8-sig", newline="") as file:
        listed = [[row[key] for key in ("number", "kind", "value", "delta", "note")] for row in csv.DictReader(file)]
    assert listed == [["1", "hot", "40.0", "20.0", "'=Loose clamp, 屋顶"], ["2", "spot", "20.4", "0.4", ""]]
    pdf = subprocess.run(["pdftotext", out / "report.pdf", "-"], capture_output=True, check=True).stdout.decode()
    assert all(text in pdf for text in ("=Loose clamp, 屋顶", "Крыша & Co", "20.4 °C", "60.0 °C"))
    assert "50.0 °C" not in pdf

    browser.refresh()
    assert not screen("#save")
    assert screen.texts("#ranks td:is(:nth-child(4), :nth-child(5))") == rows
    screen.click("#finds .dismissed button")
    assert "50.0 °C" in screen.texts("#ranks td")
