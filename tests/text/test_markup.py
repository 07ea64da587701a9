"""In Markdown and HTML, only prose is read and rewritten."""

import io
import sys
from dataclasses import replace
from itertools import pairwise

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import corefkit
from corefkit import Mention
from corefkit.text import from_text
from corefkit.text.markup import without_html


def read(text, markup):
    return from_text(text, "en", "page", None, markup=markup)


def resolved(text, markup, name=1):
    """With every "it" linked to the first `name` tokens."""
    document = read(text, markup)
    pronouns = [n for n, token in enumerate(document.tokens) if token.lower() in ("it", "its")]
    entity = [Mention.over(0, name), *(Mention.over(n, n + 1) for n in pronouns if n >= name)]
    return corefkit.resolve(replace(document, entities=[entity]))


@pytest.mark.parametrize(
    ("markup", "text", "sentences"),
    [
        ("markdown", "---\ntitle: it\n---\n# É one\n- *two* [3](a.b 'it')\n- `a b`.",
         [["É", "one"], ["two", "3"], ["`a b`", "."]]),
        ("markdown", "> a\r\n> b ![it](x)\r\n\r\n```\r\nit\r\n```\r\n|c|d|\r\n|-|-|",
         [["a", "b"], ["c"], ["d"]]),
        ("markdown", "Add a <select>.\n\nIt is 5$, or 6$ as $x y$",
         [["Add", "a"], ["It", "is", "5", "$", ",", "or", "6", "$", "as", "$x y$"]]),
        ("markdown", "Al paid $5 and she paid US$7",
         [["Al", "paid", "$", "5", "and", "she", "paid", "US$", "7"]]),
        ("html", "<!doctype html><style>it{}</style><h1 id=it>A</h1>b&nbsp;<i>c</i><!--it--><br>d",
         [["A"], ["b", "c", "d"]]),
        ("html", "<pre><code>it</code> it</pre><p>Run <code>a <b>b</b></code>, it&rsquo;s ok",
         [["Run", "<code>a <b>b</b></code>", ",", "it", "&rsquo;s", "ok"]]),
    ],
)  # fmt: skip
def test_what_is_read(markup, text, sentences):
    document = read(text, markup)
    assert [list(document.tokens[a:b]) for a, b in document.sentences] == sentences
    assert document.text == text


@pytest.mark.parametrize(
    ("markup", "text", "name", "expected"),
    [
        ("markdown", "The **old van** broke. *It* went.", 3, "The **old van** broke. *The old van* went."),  # noqa: E501
        ("markdown", "`get()` fails if it must.", 1, "`get()` fails if `get()` must."),
        ("html", "The <a href='x y'>van</a>'s box: <b>it</b>", 4, "The <a href='x y'>van</a>'s box: <b>the van's box</b>"),  # noqa: E501
        ("html", "R&amp;D grew, as it must.", 1, "R&amp;D grew, as R&amp;D must."),
        ("html", "<b>R</b>edis is up, so use it. <b>B</b>it", 1, None),
        ("html", "Redis: <b>it</b>'ll do", 1, None),
    ],
)  # fmt: skip
def test_no_name_takes_in_markup(markup, text, name, expected):
    assert resolved(text, markup, name) == (expected or text)


# In these, @ is an "it" of the prose. Every other must stay.
_MARKDOWN = [
    "We use @.", "*@* is **in @**", "`for it in x`", "[see @](http://a.b/it 'it')", "![it](it.png)",
    "<http://a.b/it>", "http://a.b/it?it=it", "[it] é😀", "<kbd>it</kbd>", "a <i title='it'>@</i>",
    "\n\n```it\nit\n```\n\n", "\n\n***\n\n    it\n\n", "\n\n## On @\n\n", "\n\n> so\n> @\n\n",
    "\n\n- @\n- `it`\n\n", "\n\n<div id='it'></div>\n\n", "a <!-- it -->",
    "\n\n|@|\n|-|\n|`it`|\n\n",
]  # fmt: skip
_HTML = [
    "We use @.", "<p class='it'>@</p>", "<code>for it in x</code>", "<a href='/it'>see @</a>",
    "<img alt='it'>", "<script>if (it < 1) it</script>", "<!-- it -->", "<pre>it\r\n it</pre>",
    "é😀 &amp; @\n", "<svg><text>it</text></svg>", "<textarea>it</textarea>", "<li>@", "a < b, @",
]  # fmt: skip


@given(st.data(), st.sampled_from([("markdown", _MARKDOWN), ("html", _HTML)]))
def test_all_prose_and_nothing_else_is_rewritten(data, case):
    markup, pieces = case
    drawn = ["Redis runs.", *data.draw(st.lists(st.sampled_from(pieces), max_size=12))]
    page = "".join(each if each.endswith("\n") else f"{each} " for each in drawn)
    page += "\n\n[it]: /it" if markup == "markdown" else ""
    found = resolved(text := page.replace("@", "it"), markup)
    assert found == page.replace("@", "Redis")

    def elements(source):  # by other parsers than ours
        source = (
            MarkdownIt("gfm-like").disable("linkify").render(source) if markup != "html" else source
        )
        return [(each.tag, dict(each.attrib)) for each in lxml.html.fromstring(source).iter()]

    assert elements(found) == elements(text)


@given(
    st.text("it <>/&;#[]()*`_|\\\n\r\t!-=é\0\ud800$", max_size=40),
    st.sampled_from(["markdown", "html"]),
)
def test_any_text_gives_tokens_in_order(text, markup):
    offsets = read(text, markup).offsets
    assert all(a.start < a.end <= b.start for a, b in pairwise(offsets))
    assert len(without_html(read(text, markup)).offsets) == len(offsets)


def test_a_reference_too_long_to_be_a_number():
    assert without_html(read(f"<p>a &#{'1' * 5000}; b", "html")).tokens[-1] == "b"


def test_a_file_s_ending_or_the_user_names_its_markup(here, monkeypatch):
    (here / "a.md").write_text("Use `{a b}` or *it*")
    (here / "b.html").write_text("<style>p {margin 0}</style><p>Use it")
    (here / "c.csv").write_text("id,text\n1,<p>Use it</p>\n")

    def tokens(path, **options):
        return [" ".join(each.tokens) for each in corefkit.read(path, **options)]

    assert tokens("a.md") == ["Use `{a b}` or it"]
    assert tokens("b.html") == tokens("c.csv", reader={"markup": "html"}) == ["Use it"]
    assert tokens("a.md", format="text")[0].endswith("* it *")
    (here / "c.csv").unlink()
    assert tokens(".") == tokens("a.md") + tokens("b.html")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"<script>it</script><p>Use it")))
    assert tokens("-") == ["Use it"]
    assert tokens((here / "b.html").rename("no ending")) == ["Use it"]
    with pytest.raises(corefkit.CorefkitError, match="markdown, html"):
        tokens("a.md", reader={"markup": "tex"})


def test_predict_takes_markup(tiny):
    [document] = tiny.predict(["<p>She left.</p>"], markup="html")
    assert (document.tokens, document.text) == (("She", "left", "."), "<p>She left.</p>")


def test_code_that_is_left_open_ends_with_its_paragraph():
    assert read("<p>Run <code>make</p><p>Ann left.</p>", "html").tokens[-3:] == ("Ann", "left", ".")
