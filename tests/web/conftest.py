from contextlib import ExitStack

import pytest
from screen import Screen, browser_at, find_browser, serving


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def browser():
    if (path := find_browser()) is None:
        pytest.skip("There is no Chromium on the PATH, and GRAPHKERNEL_BROWSER names none")
    with browser_at(path) as browser:
        yield browser


@pytest.fixture
def context(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        yield context


@pytest.fixture
def start(context):
    """Run `graphkernel label` with these arguments, and open its link. No script of the page may fail."""
    screens = []
    with ExitStack() as stack:

        def start(*arguments, **how):
            server = stack.enter_context(serving(*arguments, **how))
            screens.append(screen := Screen(context, server.link))
            screen.server = server
            return screen

        yield start
    assert [error for screen in screens for error in screen.errors] == []
