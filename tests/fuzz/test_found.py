"""Inputs of the kinds on which the fuzz command has found a traceback."""

import pytest

import corefkit


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("tne", "[" * 100_000),
        (
            "tne",
            '{"id":1,"text":"a","nps":{"a":{"id":"a","first_char":1e999,"last_char":1}},"coref":[]}',
        ),
        ("jsonl", '{"text": "Bo ran", "clusters": [[[0, 99999999999999999999999]]]}'),
        ("conllua", "# global.columns = ID FORM IDENTITY:\n1\tBo\t_\n"),
    ],
    ids=["nested", "infinite offset", "huge offset", "mistyped column"],
)
def test_it_gets_an_error_with_its_line(here, format, text):
    (here / "a").write_text(text)
    with pytest.raises(corefkit.FormatError, match=r"^a:\d"):
        corefkit.read("a", format=format)


def test_a_marked_section_in_html_is_a_comment(here):
    (here / "a.html").write_text("<![doctype html]><p>Bo ran")
    assert corefkit.read("a.html")[0].tokens == ("Bo", "ran")
