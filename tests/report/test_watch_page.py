"""The report of a watch, in a real browser."""

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.ui import Select

from mosaic_ir.jobs.watch import WatchOptions, watch
from mosaic_ir.sources import Inputs
from mosaic_ir.tracking.zone_file import ZoneFile
from tests.watching import BrightThings, events_in, record, wait_for, yard

NAME = '</script><b id="run">"Tor": #1 é'


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Two walkers cross a gate, far enough apart to have a clip each."""
    folder = tmp_path_factory.mktemp("watch")
    record(folder, [yard(*[30 + 8 * (index % 30)] * (index % 30 < 10)) for index in range(40)], fps=5)
    (folder / "zones.yaml").write_text(f"lines: [{{name: '{NAME}', points: [[70, 40], [70, 110]]}}]", "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mosaic_ir.inference.loading.load_model", lambda *_, **__: BrightThings())
        inputs = Inputs(rgb=folder / "vi.webm", ir=folder / "ir.webm", rig="none")
        watch(inputs, folder / "out", WatchOptions(zones=folder / "zones.yaml", margin=1))
    return folder / "out"


@pytest.fixture
def page(browser, out):
    screen = {"width": 1280, "height": 1000, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get((out / "index.html").as_uri())
    yield browser
    assert browser.get_log("browser") == []


def find(page, selector):
    return page.find_elements("css selector", selector)


def test_counts_and_clicks_that_move_the_player(page, out):
    assert [row.text for row in find(page, "#watch-counts tbody tr")] == [
        "Tracks 2 2",
        f"Crossed {NAME}, going left 0 0",
        f"Crossed {NAME}, going right 2 2",
    ]
    first, second = events_in(out)
    assert first["clip"] != second["clip"]
    state = "const v = document.getElementById('watch-player'); return v.readyState > 1 && [v.src, v.currentTime]"
    for selector, index, clip, seconds in [
        ("#watch-events button", 1, second["clip"], second["clip_time"]),
        ("#watch-cards button", 0, first["clip"], 0),
        ("#watch-line .event", 0, first["clip"], first["clip_time"]),
    ]:
        find(page, selector)[index].click()
        assert wait_for(lambda: page.execute_script(state)) == [(out / clip).as_uri(), pytest.approx(seconds, abs=0.01)]


def test_zones_that_are_drawn_and_saved_read_back(page, tmp_path):
    page.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    (canvas,) = find(page, "#watch-canvas")
    corners = [[20, 30], [120, 30], [100, 100]]
    find(page, "[data-add=zones]")[0].click()
    page.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
    zoom, clicks = page.execute_script("return arguments[0].getScreenCTM().a", canvas), ActionChains(page, 0)
    for x, y in [*corners, corners[0]]:
        clicks.move_to_element_with_offset(canvas, round((x - 80) * zoom), round((y - 60) * zoom)).click()
    clicks.perform()
    for key, text in {"classes": "person, car", "stay": "2.5", "max_celsius": "60"}.items():
        find(page, f"#watch-places [name={key}]")[-1].send_keys(text)
    Select(find(page, "#watch-places [name=direction]")[0]).select_by_value("left")
    find(page, "#watch-save")[0].click()
    saved = tmp_path / "zones.yaml"
    wait_for(lambda: saved.exists() and saved.stat().st_size)

    zones = ZoneFile(saved, BrightThings.box_classes).on_grid((120, 160))
    (zone,), (line,) = zones.zones, zones.lines
    assert (zone.points.tolist(), zone.classes, zone.stay, zone.max_celsius) == (corners, ("person", "car"), 2.5, 60)
    assert (line.name, line.direction, line.points.tolist()) == (NAME, "left", [[70, 40], [70, 110]])
