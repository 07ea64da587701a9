"""The page of `corefkit serve`."""

import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect

from corefkit.models import ModelChoice
from corefkit.serving.application import application
from corefkit.serving.service import Service
from tests.browser.looking import fits
from tests.linking import RESOLVED, STORY, stand_in

_DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def page(browser, monkeypatch):
    """At a phone's width. It must then have had no fault, and asked no other server."""
    stand_in(monkeypatch)
    app = application(Service(ModelChoice(["en", "multi"]), 10_000), queue=2)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=[[listener]], daemon=True)).start()
        address, asked, faults = f"http://127.0.0.1:{listener.getsockname()[1]}/", [], []
        page = browser.new_page(viewport={"width": 360, "height": 640})
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(address)
        yield page
        page.close()
        server.should_exit = True
        thread.join()
    assert (set(asked), faults) == ({address, f"{address}view"}, [])


def tab_to(page, focused):
    for _ in range(12):
        page.keyboard.press("Tab")
        page.wait_for_timeout(50)  # the viewer's frame is another process
        if focused.count():
            return
    pytest.fail("Tab does not lead there")


def test_by_keyboard_alone(page):
    expect(page.locator("#text")).to_be_focused()  # which may come a frame after the page's load
    page.keyboard.insert_text(f"{STORY} <img src=x>")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    viewer = page.frame_locator("#viewer")
    viewer.locator(".mention").first.wait_for()
    tab_to(page, viewer.locator(".text:focus"))
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(viewer.locator(".lit")).to_have_text(["Ann", "She"])
    tab_to(page, page.locator("#copy:focus"))
    page.keyboard.press("Enter")
    assert (page.text_content("#status"), viewer.locator("img").count()) == ("Copied.", 0)
    page.fill("#text", "")
    page.keyboard.press("ControlOrMeta+V")
    assert page.input_value("#text") == "\n\n".join(RESOLVED) + " <img src=x>"
    assert fits(page)
    assert fits(page.frames[1])


def test_files_and_faults(page):
    page.evaluate(_DROP, ["a.txt", STORY])
    page.get_by_text("Done.").wait_for()
    assert page.input_value("#resolved") == "\n\n".join(RESOLVED)
    page.set_input_files("#file", {"name": "<b>.jsonl", "mimeType": "text/plain", "buffer": b"{"})
    page.get_by_text("<b>.jsonl").last.wait_for()
    page.locator("#status.failed").wait_for()
    assert page.is_hidden("#result")
    page.evaluate(_DROP, ["de.txt", "Anna suchte den Hund. Sie fand ihn im Garten."])
    page.get_by_text("only English and French").wait_for()
    assert (page.is_visible("#viewer"), page.is_visible("#resolved")) == (True, False)
