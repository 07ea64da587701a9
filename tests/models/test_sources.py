"""The data that the English models learn from, on small files of our own."""

import bz2
import json
import subprocess
from itertools import chain
from random import Random
from zipfile import ZipFile

import pytest

import corefkit
from corefkit.document import Unmarked
from corefkit.errors import CorefkitError
from corefkit.text.tokeniser import tokenise
from pipelines import sources
from pipelines.sources import fetching, pieces, readers
from pipelines.sources.table import SOURCES, Source


@pytest.fixture(autouse=True)
def put(tmp_path, monkeypatch):
    """Write a source's file. Whatever is fetched comes from a folder, never from the network."""
    monkeypatch.setenv("COREFKIT_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(fetching, "HOST", tmp_path.as_uri())

    def write(name, content):
        path = tmp_path / "data" / "sources" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def tales(tmp_path, monkeypatch):
    """A repository that has moved on since its pinned commit."""
    (folder := tmp_path / "origin" / "en").mkdir(parents=True)

    def git(*words):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *words]
        return subprocess.run(command, cwd=folder.parent, check=True, capture_output=True).stdout

    git("init")
    git("config", "uploadpack.allowFilter", "true")
    for text in "pinned\n", "later\n":
        for name in "b.txt", "a.txt", "cover.png":
            (folder / name).write_bytes(text.encode())
        git("add", ".")
        git("commit", "-m", text)
    commit = git("rev-parse", "HEAD~").decode().strip()
    monkeypatch.setitem(SOURCES, "tales", Source("origin", commit, "en/*.txt", "CC0", "us"))
    return tmp_path / "data" / "sources" / "tales"


def chains(document):
    return [[mention.text for mention in entity] for entity in document.entities]


def test_only_the_wanted_files_of_the_pinned_commit_are_fetched_and_only_once(tales, tmp_path):
    wanted = [tales / "en" / "a.txt", tales / "en" / "b.txt"]
    assert fetching.files("tales") == wanted
    assert sorted(path for path in tales.rglob("*") if path.is_file()) == wanted
    assert wanted[0].read_bytes() == b"pinned\n"
    (tmp_path / "origin").rename(tmp_path / "gone")
    assert fetching.files("tales") == wanted


def test_a_failed_fetch_leaves_no_folder(tales, monkeypatch):
    monkeypatch.setitem(SOURCES, "tales", SOURCES["tales"]._replace(commit="1" * 40))
    with pytest.raises(CorefkitError, match=r"cannot fetch 1{40} from .*origin"):
        fetching.files("tales")
    assert not tales.exists()


def test_a_folder_without_its_files_is_refused(put):
    put("winogrande/README", "")
    with pytest.raises(CorefkitError, match=r"has no data/train_l\.jsonl"):
        sources.winogrande()


def test_every_source_is_read_and_credited():
    assert {*chain(*pieces.RAW.values()), "craft", "winogrande", "quotations"} == set(
        sources.CREDITS
    )


def test_craft_keeps_whole_mentions_of_chains_in_openly_licensed_articles(put):
    text = "It seems that Pax6, a gene, acts. It binds red and white cells. The red cells die."
    phrases = [[(0, 2)], [(14, 18)], [(20, 26)], [(34, 36)], [(43, 46), (57, 62)], [(64, 77)]]
    links = [("c", "Coreferring strings", 1), ("c", "Coreferring strings", 3)]
    links += [("a", "APPOS Head", 1), ("a", "APPOS Attributes", 2)]
    links += [("d", "Coreferring strings", 4), ("d", "Coreferring strings", 5)]
    xml = "".join(
        f'<annotation id="{n}"><class id="{"Noun Phrase" if n else "Nonreferential pronoun"}"/>'
        + "".join(f'<span start="{start}" end="{end}"/>' for start, end in spans)
        + f'</annotation><vertex annotation="{n}" id="v{n}"/>'
        for n, spans in enumerate(phrases)
    ) + "".join(f'<triple subject="{a}" property="{p}" object="v{b}"/>' for a, p, b in links)
    for name, terms in ("1", "It permits unrestricted use."), ("2", "All rights reserved"):
        put(f"craft/articles/txt/{name}.txt", text)
        put(f"craft/articles/txt/{name}.copyright", terms)
        put(f"craft/coreference-annotation/knowtator-2/{name}.xml", f"<document>{xml}</document>")
    [article] = sources.craft()
    assert (article.name, article.corpus, article.scheme) == ("1", "craft", "craft")
    assert chains(article) == [["Pax6", "It"]]
    assert [mention.start_char for mention in article.non_referring] == [0]


@pytest.mark.parametrize(
    ("sentence", "options", "filled", "expected"),
    [
        ("Amy fed Erin as _ was ill.", "Amy Erin", "as she was", [["Amy"], ["Erin", "she"]]),
        ("Ian paid Joel. _'s rent was due.", "Ian Joel", ". His rent", [["Ian"], ["Joel", "His"]]),
        ("A cup hit the jar, so the _ fell.", "cup jar", "so it fell",
         [["A cup"], ["the jar", "it"]]),
        ("My cats ate the figs as the _ were soft.", "cats figs", "as they were",
         [["My cats"], ["the figs", "they"]]),
        ("Amy fed Ian as _ was ill.", "Amy Ian", None, None),
        ("Amy hid from Erin, so we called _ back.", "Amy Erin", None, None),
        ("The cat ate the figs as the _ were soft.", "cat figs", None, None),
        ("The cod ate the krill as the _ were slow.", "cod krill", None, None),
        ("As _ was ill, Amy fed Erin.", "Amy Erin", None, None),
    ],
)  # fmt: skip
def test_a_pronoun_fills_a_blank_only_if_it_fits_both_options(
    put, sentence, options, filled, expected
):
    first, second = options.split()
    cases = [
        {"qID": "a", "sentence": sentence, "option1": first, "option2": second, "answer": "2"},
        {"qID": "b", "sentence": sentence, "option1": second, "option2": first, "answer": "1"},
    ]
    put("winogrande/data/train_l.jsonl", "\n".join(map(json.dumps, cases)))
    documents = sources.winogrande()
    assert list(map(chains, documents)) == ([expected] * 2 if expected else [])
    for each in documents:
        assert filled in each.text
        assert (each.corpus, each.unmarked) == ("winogrande", Unmarked(others=True))


@pytest.mark.parametrize("seed", range(10))
def test_pieces_are_whole_paragraphs_in_order_and_of_the_right_length(seed):
    draws = Random(seed)
    lengths = [draws.choice([3, 40, 90, 400, 1400, 1600]) for _ in range(40)]
    paragraphs = [" ".join([f"w{n}"] * length) for n, length in enumerate(lengths)]
    texts = pieces.split(paragraphs, draws)
    assert all(80 <= len(text.split()) <= 1500 for text in texts)
    assert all(text in "\n\n".join(paragraphs) for text in texts)
    kept = [paragraphs.index(each) for text in texts for each in text.split("\n\n")]
    assert kept == sorted(set(kept))
    assert {n for n, length in enumerate(lengths) if 80 <= length <= 1500} <= set(kept)


@pytest.fixture
def corpora(monkeypatch):
    splits = {}
    monkeypatch.setattr(corefkit, "read", lambda name: splits.get(name, []))
    return splits


@pytest.mark.parametrize("corpus", ["gum", "gap", "litbank"])
@pytest.mark.parametrize("split", ["dev", "test"])
def test_twelve_shared_words_drop_a_piece_and_eleven_do_not(
    put, corpora, monkeypatch, corpus, split
):
    monkeypatch.setitem(pieces.RAW, "en", {"wikipedia_topics": (readers.plain, 1)})
    corpora[f"{corpus}:{split}"] = [
        tokenise("One two three four 5 6 7 8 9 ten eleven twelve", "en")
    ]
    shared, filler = "ONE, two (three) four 5 6 7 8 9 ten eleven", "Rain fell. " * 50
    put("wikipedia_topics/data/set1/a.txt", f"{filler}{shared} twelve.")
    put("wikipedia_topics/data/set1/b.txt", f"{filler}{shared} more.")
    [piece] = sources.raw()
    assert (piece.name, piece.corpus) == ("wikipedia_topics/set1-b#0", "wikipedia_topics")
    assert not piece.entities
    assert not piece.speakers


def test_only_training_novels_are_read_and_each_has_its_turn(put, corpora, monkeypatch):
    monkeypatch.setitem(pieces.RAW, "en", {"novels": (readers.novel, 3)})
    books = {"1_long": 400, "2_short": 20, "3_dev": 20, "11_alices_adventures_in_wonderland": 20}
    for title, length in books.items():
        put(f"novels/original/{title}.txt", ("It _was_\nlate. " * 10 + "\n\n") * length)
    corpora["litbank:train"] = [tokenise("", "en", f"{b}_brat") for b in books if b != "3_dev"]
    found = list(sources.raw())
    assert {each.name.split("#")[0] for each in found} == {"novels/1_long", "novels/2_short"}
    assert 1500 < sum(len(each.text.split()) for each in found) <= 3000
    assert found[0].text.startswith("It was late. ")
    assert found == list(sources.raw())


def test_a_chat_has_speakers(put, corpora, monkeypatch):
    monkeypatch.setitem(pieces.RAW, "en", {"casino_chat": (readers.casino, 1)})
    said = ["Do you need\nthe wood?", "I need all of it."] * 8 + ["Submit-Deal"]
    turns = [{"id": f"agent_{n % 2 + 1}", "text": text} for n, text in enumerate(said)]
    chats = json.dumps([{"dialogue_id": 7, "chat_logs": turns}])
    put("casino_chat/data/split/casino_train.json", chats)
    [chat] = sources.raw()
    assert chat.speakers == (("A",) * 6 + ("B",) * 6) * 8


WRAPPED = """
    The Harbour
    Boats leave the harbour at dawn, and they return
    at dusk with a load of cod, crab and sand eels.
    Most of it is sold on the quay, as told in the
    Pilot.
    The market is shut on Sundays and on feast days.
"""
WORDS = WRAPPED.split()
PAGE = """---
title: "Mills."
---
### Wind

A *mill* turns ([\\[link\\]](#a)).{: #b}

### References   {#c}

Ames, B. 1990.
"""
HTML = '<?xml version="1.0" encoding="utf-8"?><h1>Ark</h1><p>The <i>Ark</i>\n, sir.</p>'
STORY = {"metadata": {"passage_id": "1"}, "document": HTML}


@pytest.mark.parametrize(
    ("read", "content", "paragraphs"),
    [
        (readers.oanc, WRAPPED, [" ".join(WORDS[2:-10]), " ".join(WORDS[-10:])]),
        (readers.markdown, PAGE, ["A mill turns."]),
        (readers.storybook, "# Hen\n\n##\nShe\nran.\n\n##\n* License: [CC-BY]", ["She ran."]),
        (readers.storybook, "# Hen\n\n##\nShe\nran.\n\n##\n* License: [CC-BY-NC]", []),
        (readers.squality, json.dumps(STORY), ["The Ark, sir."]),
        (readers.wikitext, ' = Ann = \n = = Life = = \n Al \'s half @-@ son ( 3 ) said " no " . \n',
         ['Al\'s half-son (3) said "no".']),
        (readers.novel, "He left.\n\n*** END OF THIS PROJECT GUTENBERG EBOOK\n\nTerms.",
         ["He left."]),
    ],
)  # fmt: skip
def test_a_reader_keeps_only_the_prose(put, read, content, paragraphs):
    assert [each for _, text in read(put("file", content)) for each in text] == paragraphs


def test_masc_loses_its_tags_and_the_wall_street_journal(put):
    with ZipFile(path := put("masc.zip", ""), "w") as archive:
        for name in "written/note", "written/wsj_0001", "categories":
            archive.writestr(f"masc/{name}.txt", "I_PRP do_VBP n't_RB ._. \nGo_VB !_. \n")
    assert list(readers.masc(path)) == [("note", ["I don't. Go!"])]


def test_a_wikipedia_dump_loses_its_markup(put):
    pytest.importorskip("mwparserfromhell")
    code = "{{Box}}'''Ayr''' is a [[Town|town]].&lt;ref&gt;Ames.&lt;/ref&gt;\n* A list."
    page = f"<page><title>Ayr</title><revision><text>{code}</text></revision></page>"
    path = put("dump.bz2", bz2.compress(f'<mediawiki xmlns="wiki">{page}</mediawiki>'.encode()))
    assert list(readers.wikipedia_dump(path)) == [("Ayr", ["Ayr is a town."])]


def test_other_languages_are_read_from_novels_questions_and_a_treebank(put, corpora, monkeypatch):
    said = "Elle dort bien. " * 30
    shares = {name: pieces.RAW["fr"][name] for name in ("novels_fr", "piaf", "paris_stories")}
    monkeypatch.setitem(pieces.RAW, "fr", shares)
    put(
        "novels_fr/level1/FRA03001.xml",
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><p>Une licence.</p></teiHeader>'
        f"<text><body><div><head>I</head><p><hi>Anne</hi>\n rit. {said}</p></div></body></text>"
        "</TEI>",
    )
    article = {"title": "Anne", "paragraphs": [{"context": "Anne rit."}, {"context": said}]}
    put("piaf/piaf-v1.0.json", json.dumps({"data": [article]}))
    sentences = ("a_1", "Anne rit."), ("a_2bis", said.strip()), ("b_1", "Trop court.")
    rows = "".join(f"# sent_id = {name}\n# text = {text}\n1\t_\n\n" for name, text in sentences)
    put("paris_stories/fr_parisstories-ud-dev.conllu", rows)
    found = list(sources.raw("fr"))
    assert [(each.corpus, each.language) for each in found] == [(name, "fr") for name in shares]
    assert all(each.text.split() == f"Anne rit. {said}".split() for each in found)
    corpora["democrat:test"] = [tokenise(said, "fr")]
    assert not list(sources.raw("fr"))
