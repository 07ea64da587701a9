"""Chunks that keep the names which lie outside them."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit import CorefkitError, Entity, Mention
from corefkit.text import dialogue, from_text
from tests.documents import in_text
from tests.rewriting.test_edits import with_probabilities

REPORT = (
    "[1Arvo Systems] hired [2Pia Lund].\n\n[1The company] grew, and [1the firm] paid [2her].\n\n"
    "[1The company] says that [1Arvo] is safe."
)


def paragraphs(text):
    return text.split("\n\n")


def resolved(document):
    return [chunk.resolved for chunk in corefkit.chunks(document, paragraphs)]


def test_the_first_description_gains_a_name_that_lies_outside_its_chunk():
    document = in_text(REPORT)
    assert resolved(document) == [
        "Arvo Systems hired Pia Lund.",
        "The company (Arvo Systems) grew, and the firm paid Pia Lund.",
        "The company says that Arvo is safe.",
    ]
    assert corefkit.chunks(document, 60) == corefkit.chunks(document, paragraphs)
    [whole] = corefkit.chunks(document)
    assert (whole.text, whole.resolved) == (document.text, corefkit.resolve(document))


def test_a_chunk_lists_the_entities_that_it_names_with_their_types():
    document = in_text(REPORT)
    firm, person = document.entities
    typed = Entity(replace(mention, extra={"etype": "organization"}) for mention in firm)
    document = with_probabilities(replace(document, entities=[typed, person]), her=0.2)
    assert [chunk.entities for chunk in corefkit.chunks(document, paragraphs)] == [
        (("Arvo Systems", "organization"), ("Pia Lund", None)),
        (("Arvo Systems", "organization"),),
        (("Arvo Systems", "organization"),),
    ]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("[1Arvo Systems] grew.\n\n[1This firm's] debts fell.", "This firm's (Arvo Systems) debts fell."),  # noqa: E501
        ("[1Arvo Systems] grew.\n\n[1The firm]'s debts fell.", "The firm's (Arvo Systems) debts fell."),  # noqa: E501
        ("[1Arvo Systems] grew.\n\n[1The firm] said [1it] would.", "The firm said Arvo Systems would."),  # noqa: E501
        ("[1The United Nations] met.\n\n[1The body] voted.", "The body (the United Nations) voted."),  # noqa: E501
        ("[1Arvo Systems] grew.\n\nIt is [1a good firm].", "It is a good firm."),
        ("[1A firm] grew.\n\n[1The firm] fell.", "The firm fell."),
        ("[1Prices] rose.\n\n[1The increases] hurt.", "The increases hurt."),
        ("[1Ann Lee], [1Ann Lee] and [1Bo].\n\n[1The nurse] left.", "The nurse left."),
    ],
)  # fmt: skip
def test_which_descriptions_gain_a_name(text, last):
    assert resolved(in_text(text))[-1] == last


def test_a_description_is_no_surer_than_the_pronoun_before_it():
    document = in_text("[1Ann Lee] said [1she] would.\n\n[1The nurse] left.")
    assert resolved(with_probabilities(document, she=0.9))[-1] == "The nurse (Ann Lee) left."
    assert resolved(with_probabilities(document, she=0.3))[-1] == "The nurse left."


def test_another_name_is_listed_as_it_stands():
    document = in_text("[1Mrs. Lee] met [1Mrs. Lee].\n\n[1Lee] left.\n\n[1Mrs. Fox] stayed.")
    listed = [[name for name, _ in c.entities] for c in corefkit.chunks(document, paragraphs)]
    assert listed == [["Mrs. Lee"], ["Mrs. Lee"], ["Mrs. Fox"]]


def test_no_chunk_ends_at_an_abbreviation_or_a_wrapped_line():
    for second in "Ann met Mr. Ray at the café.", "Ann met\nRay at the old café.":
        found = corefkit.chunks(in_text(f"It was late. {second}"), 30)
        assert [chunk.text for chunk in found] == ["It was late.", second]


@pytest.mark.parametrize(
    ("name", "before", "markup", "after"),
    [
        ("a.html", "<p>Ann read ", '<a href="a?b" title="Why. Not">', "the report</a> twice.</p>"),
        ("a.html", "<p>Ann read it.</p>", '<img alt="A cat. A dog.">', ""),
        ("a.md", "Ann read [the report", '](a?b "Why. Not")', " twice."),
    ],
)
def test_no_chunk_ends_within_markup_that_fits_in_one(tmp_path, name, before, markup, after):
    (tmp_path / name).write_text(before + markup + after)
    [document] = corefkit.read(tmp_path / name)
    for size in range(len(markup) + 8, len(document.text)):
        assert any(markup in chunk.text for chunk in corefkit.chunks(document, size)), size


def test_french():
    document = in_text("[1Paul Roux] arrive.\n\n[1Le maire] parle.\n\n[1Il] part.", "fr")
    assert resolved(document)[1:] == ["Le maire (Paul Roux) parle.", "Paul Roux part."]


def test_whoever_says_i_is_named():
    said = [("Ann Lee", "I'm late, and I know."), ("Bo", 'Cy said "I do".'), ("user", "I see.")]
    text, turns = dialogue.joined(said)
    document = from_text(text, "en", "call", None, turns)
    pronouns = [[Mention.over(n, n + 1)] for n, each in enumerate(document.tokens) if each == "I"]
    chunks = corefkit.chunks(replace(document, entities=pronouns), str.splitlines)
    assert [chunk.resolved for chunk in chunks] == [
        "I'm (Ann Lee) late, and I know.",
        'Cy said "I do".',
        "I see.",
    ]
    assert [chunk.entities for chunk in chunks] == [(("Ann Lee", None),), (), ()]


def test_a_splitter_may_overlap_and_rejoin_but_not_rewrite():
    document = in_text("[1Ann] ran.  [1She] ran.\n[1She] ran. [1She] sat.")
    pieces = ["Ann ran. She ran.", "She ran. She ran.", "She ran. She sat."]
    found = corefkit.chunks(document, lambda _: pieces)
    assert [(chunk.start, chunk.end) for chunk in found] == [(0, 18), (10, 27), (19, 36)]
    assert found[1].resolved == "Ann ran.\nAnn ran."
    with pytest.raises(CorefkitError, match="not next in the text"):
        corefkit.chunks(document, lambda text: [text.upper()])
    with pytest.raises(CorefkitError, match="1 or more"):
        corefkit.chunks(document, 0)


@given(st.integers(1, 80), st.text(st.characters() | st.just("\ud800"), max_size=8))
def test_chunks_of_any_size_hold_all_the_text_and_lose_no_edit(size, noise):
    document = in_text(f"{noise.replace('[', '').replace(']', '')} {REPORT}")
    found = corefkit.chunks(document, size)
    assert all(chunk.text == document.text[chunk.start : chunk.end] for chunk in found)
    assert "".join("".join(chunk.text for chunk in found).split()) == "".join(document.text.split())
    for start, end, name, _ in corefkit.edits(document):
        assert all(name in c.resolved for c in found if c.start <= start and end <= c.end)


def test_a_document_with_no_text_has_no_chunks():
    assert corefkit.chunks(in_text(" \n")) == []


def test_a_repeated_piece_after_a_dropped_separator_is_the_later_one():
    document = in_text("[1Ann] ran\n---\n[2Bo] ran\n---\nran")
    found = corefkit.chunks(document, lambda text: text.split("---"))
    assert [chunk.start for chunk in found] == [0, 12, 23]


def test_a_speaker_is_named_whichever_way_the_language_is_tagged():
    document = replace(in_text("[1I] left."), speakers=["Ann Lee"] * 3, language="en-GB")
    assert resolved(document) == ["I (Ann Lee) left."]
