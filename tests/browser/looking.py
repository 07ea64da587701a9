"""What a reader would see on a page."""

import re

_LATE_LAYOUT = "async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }"
_IS_IN_VIEW = """(node) => {
  const box = node.getClientRects()[0];
  return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def rendered(page, selector):
    """The texts as laid out. A new sheet has none until the browser has found it on screen."""
    page.evaluate(_LATE_LAYOUT)
    return page.locator(selector).all_inner_texts()


def style(page, selector, name, part=None):
    read = "(node, [name, part]) => getComputedStyle(node, part)[name]"
    return page.eval_on_selector(selector, read, [name, part])


def brightness(page, selector, name):
    return sum(map(int, re.findall(r"\d+", style(page, selector, name))[:3])) / 765


def is_in_view(page, selector):
    """On screen, with nothing over it."""
    page.evaluate(_LATE_LAYOUT)
    return page.eval_on_selector(selector, _IS_IN_VIEW)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
