import corefkit
from tests.documents import marked


def test_the_plots_lead_into_the_text(visit, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    chapters = [
        marked("[1 Miss Lee ] met [2 Mr. Fox ] and [2 he ] bowed .", "one"),
        marked("[1 Mr. Fox ] shut [1 his ] door .", "two"),
    ]
    (table := tmp_path / "cast.csv").write_text(f"name,aliases\n{name},Mr. Fox\nAnn,Miss Lee\n")
    corefkit.characters(chapters, aliases=table).write(tmp_path / "book.html")
    page = visit(tmp_path / "book.html", width=360, scheme="dark")
    assert page.locator(".cast tbody th").all_inner_texts() == [name, "Ann"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator(".where svg").first.locator("a").last.click()
    page.locator(".viewer .current", has_text="his").wait_for()
    page.locator(".together td a").last.click()
    page.locator(".viewer .current", has_text="Miss Lee").wait_for()
