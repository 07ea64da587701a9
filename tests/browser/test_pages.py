"""The viewer and the report. They are in one file so that one worker's browser does for both."""

import json
import random
import re
from contextlib import chdir
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import corefkit
from corefkit import Document, Mention
from corefkit.document import EmptyNode, NodeId, cut_at
from corefkit.experiments import excerpts
from corefkit.formats.views import viewer
from tests.browser.looking import brightness, fits, is_in_view, rendered, style, texts
from tests.documents import in_text

HOSTILE = "</script><!--<img src=x onerror=alert(1)>"
STORY = "\"[2It]'s ugly,\" [1she] told 😀 [3[1Ann]'s son].\r\n\r\n\t[3He] kept [2[1her] van].\n"


@pytest.fixture
def view(tmp_path, visit):
    def open_documents(*documents, **settings):
        corefkit.write(documents, tmp_path / "page.html", force=True)
        return visit(tmp_path / "page.html", **settings)

    return open_documents


def long_text(name, sentences, every):
    """Ann is in one sentence out of `every`, and the sentences differ in length."""
    tokens, starts = [], []
    for number in range(sentences):
        starts.append(len(tokens))
        tokens += [f"Ann{number}", *["walked"] * (number % 9), "."]
    ann = [Mention.over(start, start + 1) for start in starts[::every]]
    return Document(name, tokens, cut_at(starts, len(tokens)), [ann])


def test_text_is_shown_as_typed_and_marks_are_not_text(view):
    story = in_text(STORY)
    story = replace(story, name=HOSTILE, text=f"{story.text}[sic]1 {HOSTILE} {'W' * 200}")
    page = view(story, width=360)
    assert page.text_content(".text") == story.text.replace("\r", "")
    assert rendered(page, ".row")[0].startswith("\"It's ugly,\" she told 😀 Ann's son.\n")
    assert "\n\tHe kept" in rendered(page, ".text")[0]
    assert HOSTILE in page.text_content("select.document")
    drawn = [style(page, ".mention", "content", part) for part in ("::before", "::after")]
    assert drawn == ["none", '"1"']
    assert fits(page)


def test_each_paragraph_has_its_own_direction_and_the_document_s_language(view):
    text = "[1Ann] ذهبت إلى السوق.\n2020\n[1דנה] קנתה ספר.\nShe left."
    page = view(replace(in_text(text), language="ar"), fragment="#entity=1")
    cells = page.eval_on_selector_all(".cell", "all => all.map(each => each.dir + each.lang)")
    assert cells == ["rtlar", "rtlar", "rtlar", "ltrar"]
    page.keyboard.press("ArrowLeft")
    assert texts(page, ":focus") == ["דנה"]


def test_a_wrapped_text_s_lines_can_be_joined(view):
    page = view(
        replace(in_text("[1Ann] went\nout and\n[1she] ran\n\nThe end"), name="a"), in_text(STORY)
    )
    assert rendered(page, ".row")[0].startswith("Ann went\nout and\nshe ran")
    page.check(".reflow input")
    assert rendered(page, ".row") == ["Ann went out and she ran", "The end"]
    page.select_option("select.document", index=1)  # which is not wrapped
    assert "\n\tHe kept" in rendered(page, ".text")[0]


def test_any_mentions_cover_their_own_words(view):
    """Nested, crossing, discontinuous, across lines, and zeros."""
    draw, letters, documents = random.Random(0), "abcdefghij", []
    for number in range(25):
        edges = (sorted(draw.sample(range(11), draw.choice([2, 2, 4]))) for _ in range(5))
        mentions = {Mention(list(zip(each[::2], each[1::2], strict=True))) for each in edges}
        node = NodeId(draw.choice([0, 3, 10]), 0, 1)
        document = Document(
            str(number),
            list(letters),
            entities=[[*mentions, Mention((), (node,))]],
            speakers=draw.choices(["Ann", HOSTILE], [4, 1], k=10),
            empty_nodes=[EmptyNode(node)],
        )
        documents.append(document)
    found = view(*documents, Document("empty", [])).evaluate("""() => {
      const choice = document.querySelector("select.document");
      return [...choice.options].map((_, index) => {
        choice.selectedIndex = index;
        choice.dispatchEvent(new Event("change"));
        const marks = [...document.querySelectorAll(".mention")];
        const mentions = [...Map.groupBy(marks, (node) => node.mention).values()];
        const groups = [[document.querySelector(".text")], ...mentions];
        return groups.map((nodes) => nodes.map((n) => n.textContent).join("").replace(/\\s/g, ""));
      });
    }""")
    assert found.pop() == [""]
    for document, (whole, *marked) in zip(documents, found, strict=True):
        assert whole == letters
        assert sorted(marked) == sorted("".join(document.words(m)) for m in document.mentions)


def test_a_selected_entity_stays_lit_and_is_stepped_through(view):
    page = view(in_text(STORY))
    page.click(".mention:text-is('she')")
    page.hover(".mention:text-is('He')")
    assert texts(page, ".lit") == ["she", "Ann", "her"]
    assert texts(page, ".pointed") == ["Ann's son", "He"]
    for button, expected in ("next", "Ann"), ("previous", "she"), ("previous", "her"):
        page.click(f".{button}")
        assert texts(page, ".current") == [expected]
    assert page.inner_text(".status") == "3 of 3"
    expect(page).to_have_url(re.compile("#document=1&entity=2&mention=3$"), timeout=30_000)
    page.click(".current")
    assert not texts(page, ".lit")


def test_the_keyboard_alone_is_enough(view):
    page = view(in_text(STORY))
    for key in "Tab", "Tab", "Tab", "ArrowRight", "ArrowRight", "Enter", "n":
        page.keyboard.press(key)
    assert (texts(page, ".lit"), texts(page, ".current:focus")) == (["she", "Ann", "her"], ["Ann"])
    page.keyboard.press("Escape")
    assert not texts(page, ".lit")
    page.press("select.entity", "ArrowDown")  # the largest comes first
    assert texts(page, ".current") == ["she"]
    page.keyboard.press("n")  # which in a list would choose "None"
    assert texts(page, ".current") == ["Ann"]


def test_a_long_text_is_laid_out_only_where_it_is_read(view):
    page = view(long_text("novel", 2000, 10), fragment="#entity=1&mention=150", width=360)
    assert texts(page, ".current") == ["Ann1490"]
    assert is_in_view(page, ".current")
    is_laid_out = "row => row.checkVisibility({contentVisibilityAuto: true})"
    assert not page.eval_on_selector(".sheet:nth-child(5) .row", is_laid_out)
    page.eval_on_selector(".text", "text => text.scrollTop = 0")
    assert len(texts(page, ".lit")) == 200
    for key, expected in ("n", "Ann0"), ("p", "Ann1990"):  # from what is on screen
        page.keyboard.press(key)
        assert texts(page, ".current") == [expected]
        assert is_in_view(page, ".current")


def test_links_lead_into_a_book_whose_entities_run_through_its_chapters(tmp_path, visit):
    first, last = long_text("one", 30, 20), long_text("three", 60, 50)
    chapters = [(first, [(), *first.entities]), (first, [(), ()]), (last, [(), *last.entities])]
    links = f'<a href="{viewer.link(2, 3)}">there</a><p style="height:200vh"></p>'
    markup = viewer.page(HOSTILE, links + viewer.book(chapters, ["Nobody", HOSTILE]))
    (path := tmp_path / "book.html").write_text(markup, "utf-8")
    page = visit(path, "#document=9&entity=x&mention=-1&system=none")
    assert (page.title(), texts(page, ".lit")) == (HOSTILE, [])
    for _ in "first", "again":
        page.click("a")
        assert (page.inner_text(".status"), texts(page, ".lit")) == ("3 of 4", ["Ann0", "Ann50"])
        assert is_in_view(page, ".current")
    page.keyboard.press("p")
    assert (page.input_value("select.document"), texts(page, ".current")) == ("0", ["Ann20"])
    assert HOSTILE in page.text_content("select.entity")


@pytest.fixture(scope="module")
def report(tmp_path_factory, sample):
    """Of a response that lacks each document's first entity, and one that links nothing."""
    key, folder = sample["test"][:3], tmp_path_factory.mktemp("report")
    responses = {
        "<i>&.jsonl": [replace(d, entities=d.entities[1:]) for d in key],
        "apart.jsonl": [replace(d, entities=[[m] for m in d.mentions]) for d in key],
    }
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(excerpts, "_TOKENS", 400)
        for name, documents in {"key.jsonl": key, **responses}.items():
            corefkit.write(documents, name)
        corefkit.bench("key.jsonl", responses=list(responses), out="out", text=True)
    return folder / "out/report.html"


def test_the_report_says_what_it_shows(report, visit, sample):
    page = visit(report)
    assert "<i>&.jsonl scores best" in page.inner_text("#answer")
    assert page.evaluate("[...document.images].filter(each => each.naturalWidth).length") == 2
    assert page.inner_text(".extent").startswith("This shows 2 of the 3 documents.")
    page.select_option("select.document", index=1)
    assert "".join(texts(page, ".cell:last-child")) == sample["test"][1].text


def test_a_right_answer_has_the_key_s_number_and_colour(report, visit, sample):
    page = visit(report, "#entity=2")
    look = "all => all.map(m => [m.textContent, m.dataset.number, getComputedStyle(m).background])"
    key, response = (
        page.eval_on_selector_all(f".cell:{side}-child .mention:not(.wrong)", look)
        for side in ("first", "last")
    )
    assert key == response
    assert len({number for _, number, _ in key}) > 2
    assert texts(page, ".wrong") == [mention.text for mention in sample["test"][0].entities[0]]
    assert style(page, ".wrong > .remark", "content", "::after") == '"missed"'
    lit = texts(page, ".cell:first-child .lit")
    assert len(lit) > 1
    assert lit == texts(page, ".cell:last-child .lit")
    page.select_option("select.system", "apart.jsonl")
    assert texts(page, ".cell:first-child .lit") == lit
    assert texts(page, ".cell:last-child .lit") == lit[:1]


def test_on_a_phone_scrolled_tables_keep_their_names(report, visit):
    page = visit(report, width=360)
    assert fits(page)
    for table, names in (0, [1]), (1, [1, 2]):  # the scores, and the differences between pairs
        wide = f".wide >> nth={table}"
        scroll = "wide => (wide.scrollIntoView(), wide.scrollLeft = 9999, wide.scrollLeft)"
        assert page.eval_on_selector(wide, scroll) > 0
        for cell in *(f"nth-child({n})" for n in names), "last-child":
            assert is_in_view(page, f"{wide} >> td:{cell}")


@pytest.mark.parametrize("start", [0, 5])
def test_on_a_phone_next_goes_on_in_the_pane_that_is_being_read(tmp_path, visit, start):
    story = in_text(" ".join(["[1Ann]" + " walked" * 30] * 12))
    panes = [viewer.Pane.of(title, story.entities, (), {}) for title in ("Key", "Response")]
    markup = viewer.page("", viewer.widget([viewer.Shown.of(story, {"": panes})]))
    (path := tmp_path / "page.html").write_text(markup, "utf-8")
    page = visit(path, "#entity=1", width=360)
    scroll = """(mark) => {
      const text = mark.closest(".text");
      text.scrollTop += mark.getBoundingClientRect().top - text.getBoundingClientRect().top - 5;
    }"""
    page.eval_on_selector(f".cell:last-child .mention >> nth={start}", scroll)
    for expected in range(start or 1, 12):
        page.keyboard.press("n")
        assert page.inner_text(".status") == f"{expected + 1} of 12"
    assert is_in_view(page, ".cell:last-child .current")


def test_in_print_no_column_is_cut_off(here, visit):
    corefkit.bench(backends=["singletons", "string-match"], seeds=2, given="mentions", out="out")
    page = visit(here / "out/report.html", width=680)  # A4, less its margins
    page.emulate_media(media="print")
    edges = page.eval_on_selector_all(
        "th", "all => all.map(th => th.getBoundingClientRect().right)"
    )
    page.emulate_media(media="screen")
    assert max(edges) <= 680


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_pages_follow_the_colour_scheme(report, visit, view, scheme):
    def check(page, *selectors):
        for each in "body", ".mention[data-number]", *selectors:
            paper, ink = (brightness(page, each, name) for name in ("backgroundColor", "color"))
            assert (ink - paper if scheme == "dark" else paper - ink) > 0.6, each

    check(view(in_text(STORY), scheme=scheme))
    check(page := visit(report, scheme=scheme), "td.named", "pre")
    assert ("invert" in style(page, "img", "filter")) == (scheme == "dark")


def test_an_excerpt_that_release_0_1_cut_is_spaced_and_says_so(here, visit, sample):
    corefkit.write(sample["test"], "theirs.jsonl")
    corefkit.bench(responses="theirs.jsonl", out="out")
    panes = [[title, [[[[4998, 5003]], 0, ""]]] for title in ("Key", "Response")]
    earlier = [["long", ["It", "'s", "so", "."] * 1250, [[0, ""]], {"": panes}]]
    next(here.glob("out/runs/*/excerpts.json")).write_text(json.dumps(earlier))
    corefkit.bench(responses="theirs.jsonl", out="out")
    page = visit(here / "out/report.html")
    assert "1 of the 8 documents, cut at 5,000 tokens." in page.inner_text(".extent")
    assert page.text_content(".cell").startswith("It's so. It's")
    assert "first 5,000 tokens" in page.text_content(".cut")
