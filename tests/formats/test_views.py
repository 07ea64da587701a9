from dataclasses import replace

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit import Document, Mention
from corefkit.experiments import excerpts
from corefkit.formats.views.viewer import Shown
from corefkit.formats.views.viewer.numbering import numbered
from corefkit.formats.views.viewer.spacing import gaps_of
from tests.documents import in_text


def spaced(document):
    return "".join(map("".join, zip(gaps_of(document), [*document.tokens, ""], strict=True)))


@pytest.mark.parametrize(
    ("language", "tokens", "text"),
    [
        ("en", '" It \'s ugly , " she said ( twice ) .', '"It\'s ugly," she said (twice).'),
        ("en", "I ca n't pay the boys ' $ 5 ! \"", "I can't pay the boys' $5!\""),
        ("fr", "Qu' a -t-il dit de l' eau ?", "Qu'a-t-il dit de l'eau ?"),
        ("zh", "她 买 了 书 。", "她买了书。"),
    ],
)
def test_tokens_with_no_text_are_spaced_as_usual(language, tokens, text):
    assert spaced(Document("d", tokens.split(), language=language)) == text


def test_conllu_gives_its_spaces_and_paragraphs(tmp_path):
    def sentence(comment, *words):
        rows = ("\t".join([*word.split()[:2], *"_" * 7, word.split()[2]]) for word in words)
        return "\n".join([comment, *rows, "\n"])

    (path := tmp_path / "d.conllu").write_text(
        sentence("# newpar", "1-2 It's SpaceAfter=No", "1 It _", "2 's _", "3 - _", "4 ! _")
        + sentence("# sent_id = 2", "1-2 du _", "1 de _", "2 le _", "3 thé _")
        + sentence("# newpar id = 2", "1 End _"),
        "utf-8",
    )
    assert spaced(*corefkit.read(path)) == "It's- ! de le thé\n\nEnd"


def test_a_speaker_is_named_unless_the_text_does_it():
    document = Document("d", ["Hi", "Yes"], speakers=["Ann", "Bo"])
    typed = replace(document, text="Ann: Hi\nYes", offsets=[(5, 7), (8, 11)])
    assert Shown.of(typed, {}).lines == [(0, ""), (1, "Bo")]


def compared(key, response):
    shown = excerpts._shown(key, response, "keep")
    return numbered(shown, shown.views[""])


_LABELS = st.lists(st.none() | st.integers(0, 3), min_size=10, max_size=10)


@given(_LABELS, _LABELS)
def test_a_right_answer_has_the_key_s_number_and_no_two_entities_share_one(gold, answer):
    key, response = (
        Document(
            "d",
            list("abcdefghij"),
            entities=[
                [Mention.over(n, n + 1) for n in range(10) if labels[n] == e] for e in range(4)
            ],
        )
        for labels in (gold, answer)
    )
    (left, right), _ = compared(key, response)
    numbers = {spans: number for spans, number, _ in left.mentions}
    assert all(numbers[spans] == number for spans, number, remark in right.mentions if not remark)
    for pane, document in (left, key), (right, response):
        assert len({number for _, number, _ in pane.mentions}) == len(document.entities)


def test_an_entity_with_wrong_boundaries_still_matches():
    key = in_text("[1Ann] and [1she] saw [2the cat] and [2the pet]")
    (_, response), names = compared(key, in_text("Ann and she saw the [1cat] and the [1pet]"))
    assert [names[number] for _, number, _ in response.mentions] == ["the cat"] * 2


def test_a_notebook_draws_boxes_even_where_mentions_cross():
    spans = [[(0, 2), (4, 5)], [(1, 3), (3, 4)]]
    entities = [[Mention.over(*span) for span in each] for each in spans]
    document = Document("d", ["a", "b", "[c]", "d", "e"], entities=entities, language="ar")
    root = lxml.html.fromstring(corefkit.show(document)._repr_html_())
    assert [box.text_content() for box in root] == ["a b1", " [c]2", "d2", "e1"]
    assert root.get("lang") == "ar"
