import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from conftest import need
from fake_hub import FakeHub

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or playwright.chromium.executable_path
        need(Path(path).exists(), "no browser: install Chromium, or `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        with suppress(Error):
            browser.close()


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with FakeHub(tmp_path_factory.mktemp("hub")) as hub:
        yield hub


class Visit:
    """One browser profile on the page, with the steps that tests repeat."""

    def __init__(self, page):
        self.page = page
        self.faults = []
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        local = "http://127.0.0.1", "data:", "blob:"
        page.on("request", lambda r: r.url.startswith(local) or self.faults.append(r.url))

    def __call__(self, selector):
        return self.page.locator(selector)

    def open(self, url=None):
        self.page.goto(url) if url else self.page.reload()
        expect(self("#answers .card").first).to_be_visible()

    def tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def field(self, label):
        return self.page.get_by_label(re.compile(rf"^\s*{label}\b")).locator("visible=true")

    def box(self, name):
        return self.page.get_by_role("checkbox", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name).locator("visible=true")

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def choose(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def upload(self, element, path):
        self(f"#{element} input[type=file]").set_input_files(path)

    def replace(self, element, path):
        self(f"#{element}").get_by_label("Clear").click()
        self.upload(element, path)

    def setting(self, model, name):
        return self(f"#settings [data-model={model}][name={name}]")

    def show_settings(self, model):
        self.box(model).check()
        for other in {"sakcnn", "textcnn"} - {model}:
            self.box(other).uncheck()
        if not self("#settings").is_visible():
            self.button("Settings").click()
        expect(self("#settings legend")).to_have_text([model])

    def train_only(self, model, fold=False, **settings):
        self.show_settings(model)
        for name, value in settings.items():
            self.setting(model, name).fill(str(value))
        if fold:
            self.button("Settings").click()
            expect(self("#settings")).to_be_hidden()
        self.press("Train")

    def download(self, name):
        with self.page.expect_download() as started:
            self.button(name).click()
        return Path(started.value.path())


@pytest.fixture
def visit(browser, server):
    """Opens the page in a new profile. No visit may log an error or ask another host."""
    visits = []

    def visit(**profile):
        visits.append(Visit(browser.new_context(**profile).new_page()))
        visits[-1].open(server)
        return visits[-1]

    yield visit
    faults = [fault for one in visits for fault in one.faults]
    for one in visits:
        one.page.context.close()
    assert not faults
