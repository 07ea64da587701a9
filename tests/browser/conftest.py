import os
import shutil

import pytest


@pytest.fixture(scope="package")  # Playwright holds the thread's event loop while it is open
def browser():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, chromium_sandbox=False if is_root else None
        )


@pytest.fixture(scope="package")
def _tab(browser):
    """One for all the tests, since a new one costs more than most of them."""
    page, faults = browser.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.dismiss() or "dialog"))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request()
            or request.url.startswith("data:")
            or faults.append(request.url)
        ),
    )
    return page, faults


@pytest.fixture
def visit(_tab):
    """Opens a file, which must then log no error and ask for nothing else."""
    page, faults = _tab
    faults.clear()

    def open_file(path, fragment="", *, width=800, scheme="light"):
        page.set_viewport_size({"width": width, "height": 500})
        page.emulate_media(color_scheme=scheme)
        if page.url.startswith(path.as_uri()):  # or only its fragment would change
            page.goto("about:blank")
        page.goto(path.as_uri() + fragment)
        return page

    yield open_file
    assert not faults
