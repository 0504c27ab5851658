import pytest
from selenium.webdriver.support.ui import WebDriverWait

from mosaic_ir.report.page import write_page

VISIBLE = "[...document.querySelectorAll(arguments[0])].filter((node) => node.checkVisibility())"


class Screen:
    """A page as a colleague sees it: opened from a folder, in a real browser."""

    def __init__(self, browser):
        self.browser, self.run = browser, browser.execute_script

    def open(self, folder, address="", width=1280):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.browser.get("about:blank")
        self.browser.get((folder / "index.html").as_uri() + address)

    def __call__(self, selector):
        """The visible elements that match."""
        return self.run(f"return {VISIBLE}", selector)

    def texts(self, selector):
        return self.run(f"return {VISIBLE}.map((node) => node.innerText)", selector)

    def click(self, selector, index=0):
        self.run("arguments[0].click()", self(selector)[index])

    def set(self, selector, value):
        self.run(
            "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))",
            self(selector)[0],
            value,
        )

    def wait(self, condition):
        WebDriverWait(self.browser, 30, 0.02).until(lambda _: condition())


@pytest.fixture
def screen(browser):
    yield Screen(browser)
    assert browser.get_log("browser") == []


@pytest.fixture
def show(screen, tmp_path):
    def open_page(page, **options):
        write_page(tmp_path, page)
        screen.open(tmp_path, **options)
        return screen

    return open_page
