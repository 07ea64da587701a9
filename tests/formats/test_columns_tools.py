"""What the column writers give, as each format's own tool reads it."""

import io
import re
from collections import defaultdict
from dataclasses import replace
from unittest.mock import patch

import pytest
import udapi
from hypothesis import given, settings
from hypothesis import strategies as st
from udapi.block.corefud.movehead import MoveHead
from udtools.incident import Error
from udtools.validator import Validator

import corefkit
from corefkit import Attributes, Mention, Span
from corefkit.document import Multiword, Word
from corefkit.formats import FORMATS
from corefkit.formats.flattening import flattened, minimal_hull
from tests.documents import documents, in_text, marked
from tests.files import parsed, written
from tests.formats.test_formats import TREEBANK

RAW = in_text("[1[2Her] van of [3Bo]] leaks (10\xa0000 l).\n\n[0It] seems [2she] sold\n[1it]!")


@pytest.fixture(scope="module")
def errors():
    validator = Validator(lang="ud", level=2, check_coref=True, output=None)

    def found(text):
        incidents = validator.validate_file_handle(io.StringIO(text)).error_tracker
        return sorted(each.testid for each in incidents if isinstance(each, Error))

    return found


def in_udapi(text):
    document = udapi.Document()
    with patch("gc.collect"):  # after each file, which takes longer than all the rest
        document.from_conllu_string(text)
    return document


def udapi_entities(text):
    document = in_udapi(text)
    index = {node: number for number, node in enumerate(document.nodes)}
    return sorted(
        sorted([index[word] for word in m.words if word in index] for m in entity.mentions)
        for entity in document.coref_entities
    )


def as_indices(groups):
    return sorted(sorted(mention.indices for mention in group) for group in groups)


def test_conllu_from_raw_text_and_from_the_sample_is_valid(errors, sample):
    for document in RAW, *sample["dev"][:2]:
        text = written(document, "conllu")
        assert errors(text) == []
        assert udapi_entities(text) == as_indices(document.entities)
        assert parsed(text, "conllu")[0].syntax == ()


@settings(max_examples=60)
@given(documents(st.sampled_from(["a", "#", "10 000", "(", "_"])))
def test_random_conllu_is_valid_and_udapi_finds_the_same_entities(errors, document):
    document = replace(flattened(document, gaps=True), syntax=())
    if document.tokens:
        text = written(document, "conllu")
        assert set(errors(text)) <= {"crossing-mentions-same-entity"}
        assert udapi_entities(text) == as_indices(document.entities)


def test_a_treebank_gains_no_error(errors):
    [document] = parsed(TREEBANK, "conllu")
    nested = replace(document, entities=[[Mention.over(1, 5)], [Mention.over(4, 5)]])
    text = written(nested, "conllu")
    assert "Entity=(e2)e1)" in text
    assert errors(text) == errors(TREEBANK + "\n")


def test_an_entity_has_one_type_and_its_mentions_keep_their_own(errors):
    kinds = [None, "event", "abstract"]
    entity = [
        Mention((Span(n, n + 1),), extra={"etype": kind} if kind else {})
        for n, kind in enumerate(kinds)
    ]
    text = written(replace(marked("a b c"), entities=[entity]), "conllu")
    assert errors(text) == []
    assert [m.extra.get("etype") for m in parsed(text, "conllu")[0].mentions] == kinds


def with_fillers(parents):
    """Two mentions with an attribute and no head, in CoNLL-U."""
    entity = [Mention((Span(n, n + 2),), attributes=Attributes("noun")) for n in (0, 2)]
    syntax = [Word(upos="NOUN", head=parent, deprel="dep") for parent in parents]
    return written(replace(marked("a b c d"), entities=[entity], syntax=syntax), "conllu")


@pytest.mark.parametrize(
    ("parents", "heads"),
    [([1, -1, 3, 1], [1, 3]), ([-1, 0, 3, 0], [0, 3]), ([-1, 0, 0, 2], [0, 2]), ([], [None] * 2)],
)
def test_heads_that_udapi_has_set_are_heads(parents, heads):
    as_in_the_first_release = re.sub(
        r"--2-(\S*)headless:2", r"--1-\1headless:yes", with_fillers(parents)
    )
    document = in_udapi(as_in_the_first_release)
    MoveHead().process_document(document)
    text = document.to_conllu_string()
    assert text.count("headless:yes") == 2
    assert [mention.head for mention in parsed(text, "conllu")[0].mentions] == heads


def test_a_head_by_rule_is_for_other_tools_until_udapi_moves_one():
    text = with_fillers([-1, 0, 3, 0])
    assert [mention.head for mention in parsed(text, "conllu")[0].mentions] == [None, None]
    document = in_udapi(text)
    assert [mention.head.form for mention in document.coref_mentions] == ["b", "d"]
    MoveHead().process_document(document)
    assert [m.head for m in parsed(document.to_conllu_string(), "conllu")[0].mentions] == [0, 3]


def as_the_universal_anaphora_scorer_reads(text):
    """Each markable's words and Min. Any space splits a row, and any row is a word."""
    rows = [line.split() for line in text.split("\n") if line and line[0] != "#"]
    words, least, stack = defaultdict(list), {}, []
    for index, row in enumerate(rows):
        assert len(row) == 15
        closings, *openings = row[10].removeprefix("_").split("(")
        assert set(closings) <= {")"}
        for _ in closings:
            name, start = stack.pop()
            words[name] += range(start, index + 1)
        for opening in openings:
            fields = dict(pair.split("=") for pair in opening.removesuffix(")").split("|"))
            least[name := fields["MarkableID"]] = fields.get("Min", "")
            if opening.endswith(")"):
                words[name].append(index)
            else:
                stack.append((name, index))
    return sorted((sorted(words[name]), least[name]) for name in words)


@settings(max_examples=60)
@given(documents())
def test_conllua_suits_its_scorer(document):
    carried = document.carried._replace(
        misc=("Gloss=to be",) * len(document.tokens),
        multiwords=(Multiword(Span(0, 2), "du"),) * (len(document.tokens) > 1),
    )
    text = written(replace(document, carried=carried), "conllua")
    expected = []
    for mention in flattened(document, gaps=True).markables:
        least = minimal_hull(mention)
        edges = sorted({least.start + 1, least.end}) if least else []
        expected.append((mention.indices, ",".join(map(str, edges))))
    assert as_the_universal_anaphora_scorer_reads(text) == sorted(expected)


def test_crac_s_scorer_sees_one_word_in_each_row():
    document = corefkit.Document("file", ["TOKENS", "10 000", "5\xa0%", "␣"])
    text = FORMATS["crac"].write_each(document)[".CONLL"]
    rows = [line.split() for line in text.splitlines() if not line.startswith("TOKEN")]
    assert list(map(len, rows)) == [1] * 4
    assert parsed(text, "crac") == [document]
