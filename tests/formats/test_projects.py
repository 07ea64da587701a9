"""The formats of one document a file, or several files a document."""

import warnings
import zipfile
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

import corefkit
from corefkit import Attributes, CorefkitError, CorefkitWarning, FormatError, Mention, Span
from corefkit.formats import FORMATS, WRITTEN
from corefkit.formats.layers import Layer
from corefkit.text.tokeniser import tokenise
from tests.documents import chains, documents, marked
from tests.files import (
    BRAT,
    DEMOCRAT,
    GLOZZ,
    GLOZZ_CHAINS,
    MASXML,
    MMAX2,
    SACR,
    lay_out,
    parsed,
    written,
)
from tests.formats.test_formats import GOOD, TEI, TREEBANK

# The fixture has a relation that is not coreference.
pytestmark = pytest.mark.filterwarnings("ignore:.*relation of type Owns")

PROJECTS = {
    "brat": BRAT,
    "tei": DEMOCRAT,
    "glozz": GLOZZ,
    "mmax2": MMAX2,
    "masxml": MASXML,
    "sacr": SACR,
}


def read(here, files, rename=("", ""), **reader):
    lay_out(here, files, rename)
    [document] = corefkit.read(next(iter(files)), reader=reader)
    return document


def non_referring(document):
    return [(" ".join(document.words(m)), m.non_referring_type) for m in document.non_referring]


def test_brat(here):
    document = read(here, BRAT)
    assert document.text == BRAT["ida.txt"]
    assert chains(document) == [["Ida", "her"], ["her van", "It"]]
    assert non_referring(document) == [("it", "expletive")]
    assert document.mentions[0].attributes == Attributes(gender="feminine")
    assert chains(read(here, BRAT, mentions="PER")) == [["Ida", "her"]]


def test_brat_s_bridging_triggers_and_false_flags_change_no_chain(here):
    more = "*\tBridging T1 T3\nR3\tAnaphora-Bridging Arg1:T1 Arg2:T4\nA2\tExpletive T4 No\n"
    more += "T6\tLeak 28 33\tleaks\nE1\tLeak:T6\n"
    document = read(here, BRAT | {"ida.ann": BRAT["ida.ann"] + more})
    assert chains(document) == [["Ida", "her"], ["her van", "It"]]


def test_a_name_that_no_file_has_gets_a_warning(here):
    with pytest.warns(CorefkitWarning, match="names COREF, but the files have ANAPHORE, ASSOC"):
        read(here, GLOZZ, relations="ANAPHORE,COREF")


def test_a_misspelled_name_is_refused(here):
    with pytest.raises(corefkit.CorefkitError, match='Did you mean "DIRECTE"'):
        read(here, GLOZZ, relations="ANAPHORE,DIRECT")


def test_offsets_into_a_text_that_has_changed_are_refused(here):
    with pytest.raises(corefkit.FormatError, match='does not have "Ida" at these offsets'):
        read(here, {"a.ann": "T1\tPER 0 3\tIda\n", "a.txt": "Then Ida left."})


def test_sacr_properties_as_people_type_them(here):
    document = read(here, {"a.sacr": "{ida:gender=“f”, role='a driver' Ida} left."})
    assert (chains(document), document.mentions[0].extra["role"]) == ([["Ida"]], "a driver")


def test_brat_whose_text_was_saved_with_other_line_ends(here):
    assert chains(read(here, BRAT, rename=("\r\n", "\n"))) == [["Ida", "her"], ["her van", "It"]]


def test_sacr(here):
    document = read(here, SACR)
    assert document.text == "Ida parked her vans.\n\nIt rains on {it}.\n"
    assert chains(document) == [["Ida", "her"], ["her van", "it"]]
    assert non_referring(document) == [("It", "expletive")]
    assert document.speakers == ("Bo",) * 6 + (None,) * 7
    first = document.mentions[0]
    assert (first.attributes.gender, first.extra["role"]) == ("feminine", "driver")


def test_prose_with_braces_is_not_taken_for_sacr(here):
    assert read(here, {"a.txt": "Sets like {a b} and {} or {x}."}).text.count("{") == 3


def test_democrat_from_either_file(here):
    document = read(here, DEMOCRAT)
    assert (document.name, chains(document), len(document.sentences)) == (
        "conte",
        [["La fée", "Elle"]],
        2,
    )
    assert corefkit.read("conte.xml") == [document]


def test_glozz(here):
    document = read(here, GLOZZ)
    assert chains(document) == GLOZZ_CHAINS
    assert non_referring(document) == [("il", "expletive")]
    assert document.speakers == tuple("aaaaaabb")
    assert document.mentions[0].attributes == Attributes("noun", gender="masculine")
    assert corefkit.read("ac_fichiers/visite.ac") == [document]


def test_glozz_with_schemas_for_chains(here):
    files = {
        name: text.replace(">NULL<", ">N<").replace("default", "CHAINE")
        for name, text in GLOZZ.items()
    }
    assert chains(read(here, files)) == [["le musée", "A&B", "il"]]


def test_mmax2(here):
    document = read(here, MMAX2)
    assert chains(document) == [["rains"], ["a bike", "it"], ["wet"]]
    assert non_referring(document) == [("It", "expletive")]
    bike = document.entities[1][0]
    assert (bike.minimal, bike.attributes) == (((4, 5),), Attributes(number="singular", new=True))
    assert document.sentences == ((0, 2), (2, 6))


def test_masxml(here):
    document = read(here, MASXML)
    assert chains(document) == [["The tower", "it"], ["both"]]
    assert non_referring(document) == [("a ruin", "predicate")]
    assert chains(read(here, MASXML, annotator="MPA")) == [["The tower"], ["it"]]


def test_masxml_s_silver_labels_are_read_only_on_request(here):
    silver = {n: t.replace('mode="e"', 'mode="a"').replace("e99", "7") for n, t in MASXML.items()}
    with pytest.raises(FormatError, match=r"no expert.*\n.*--reader annotator=MPA"):
        read(here, silver)


@pytest.mark.parametrize("format", PROJECTS)
def test_a_project_reads_alike_as_a_folder_and_a_zip(here, format):
    expected = read(here, PROJECTS[format])
    with zipfile.ZipFile(here.parent / "project.zip", "w") as archive:
        for name, text in PROJECTS[format].items():
            stem, _, ending = name.rpartition(".")
            archive.writestr(f"top/{stem}.{ending.upper()}", text)
    assert corefkit.read(here) == corefkit.read(here.parent / "project.zip") == [expected]


@pytest.mark.parametrize(
    ("files", "renames", "option"),
    [
        (GLOZZ, [(">N<", ">SN<"), (">PR<", ">SN<")], "mentions=SN"),
        (GLOZZ, [("ANAPHORE", "reprise"), ("DIRECTE", "reprise")], "relations=reprise"),
        (BRAT, [("Coreference", "Lien"), ("*\tEquiv", "R9\tLien")], "relations=Lien"),
        (MMAX2, [("coref_set", "chain")], "entity=chain"),
        (
            MMAX2,
            [('name="coref">$_coref', 'name="np">$_np'), ("bike_coref", "bike_np")],
            "level=np",
        ),
        (MASXML, [('mode="e"', ""), ("MPA", "m"), ("e99", "ann")], "annotator=ann"),
        (MASXML, [("<ne ", "<np "), ("</ne>", "</np>")], "mentions=np"),
    ],
)
def test_a_project_s_own_names_are_listed_and_can_be_mapped(here, files, renames, option):
    expected = chains(read(here, files))
    for old, new in renames:
        files = {name.replace(old, new): text.replace(old, new) for name, text in files.items()}
    lay_out(here / "own", files)
    key, _, value = option.partition("=")
    with pytest.raises(FormatError) as caught:
        corefkit.read("own")
    assert value.partition(",")[0] in caught.value.cause
    assert f"--reader {key}=" in caught.value.fix
    assert chains(corefkit.read("own", reader={key: value})[0]) == expected


def through(format, document):
    """The document once written and read, and the layers of which the writer warned."""
    with (
        TemporaryDirectory() as folder,
        warnings.catch_warnings(record=True, action="always") as warned,
    ):
        corefkit.write(document, f"{folder}/out", format=format)
        [back] = corefkit.read(f"{folder}/out", format=format)
    messages = " ".join(str(each.message) for each in warned)
    return back, {layer for layer in Layer if f"hold {layer.title};" in messages}


def in_letters(document, view=lambda mention: None):
    """Each group's mentions, by the characters that they cover, which no tokeniser changes."""
    lengths = [len("".join(token.split())) for token in document.tokens]

    def place(mention):
        return [(sum(lengths[:a]), sum(lengths[:b])) for a, b in mention.spans], view(mention)

    return [list(map(place, group)) for group in (*document.entities, document.non_referring)]


@pytest.mark.parametrize("format", [n for n in WRITTEN if n in FORMATS and not FORMATS[n].is_raw])
@given(documents() | documents(rich=False))
def test_a_format_keeps_the_layers_that_it_declares_and_warns_of_the_rest(format, document):
    keeps = FORMATS[format].keeps
    back, warned = through(format, document)
    lost = {layer for layer in Layer if layer.is_in(document) and layer not in keeps}
    assert warned <= lost
    assert bool(warned) == bool(lost)
    assert back.name == document.name
    if Layer.TOKENS in keeps:
        assert back.tokens == document.tokens
    for layer, name in (
        (Layer.SENTENCES, "sentences"),
        (Layer.GENRES, "genre"),
        (Layer.SYNTAX, "syntax"),
    ):
        assert layer not in keeps or getattr(back, name) == getattr(document, name)
    if Layer.SPEAKERS in keeps and Layer.MID_LINE_SPEAKERS not in lost:
        spoken = [
            [s for s, t in zip(d.speakers, d.tokens, strict=False) for _ in "".join(t.split())]
            for d in (back, document)
        ]
        assert spoken[0] == spoken[1]
    if not lost & {
        Layer.EMPTY_NODES,
        Layer.DISCONTINUOUS,
        Layer.CROSSING,
        Layer.SELF_CROSSING,
        Layer.NON_REFERRING,
    }:
        assert in_letters(back) == in_letters(document)
        for layer, view in [
            (Layer.TYPES, lambda m: m.non_referring_type),
            (Layer.ATTRIBUTES, lambda m: m.attributes),
            (Layer.HEADS, lambda m: m.head),
        ]:
            assert layer not in keeps or in_letters(back, view) == in_letters(document, view)
        if Layer.MINIMAL in keeps:
            for ours, theirs in zip(document.markables, back.markables, strict=True):
                assert len(ours.minimal) != 1 or theirs.minimal == ours.minimal


@pytest.mark.parametrize("format", ["brat", "sacr"])
@given(
    st.text(st.sampled_from('ab é{}#\\\r\n\t.:"\u00a0😀'), min_size=1).filter(str.strip), st.data()
)
def test_brat_and_sacr_keep_the_text_exactly(format, text, data):
    document = tokenise(text, "en")
    start = data.draw(st.integers(0, len(document.tokens) - 1))
    end = data.draw(st.integers(start + 1, len(document.tokens)))
    back, warned = through(format, replace(document, entities=[[Mention.over(start, end)]]))
    assert (back.text, warned) == (text, set())
    [mention] = back.mentions
    assert back.offsets[mention.start].start == document.offsets[start].start
    assert back.offsets[mention.end - 1].end == document.offsets[end - 1].end


def test_conllua_cuts_a_mention_that_crosses_another_into_parts():
    crossing = replace(marked("a b c d"), entities=[[Mention.over(0, 3)], [Mention.over(1, 4)]])
    rows = [line.split("\t") for line in written(crossing, "conllua").splitlines() if "\t" in line]
    assert [row[10] for row in rows] == [
        "(EntityID=1|MarkableID=markable_1|SemType=dn",
        "(EntityID=2|MarkableID=markable_2|SemType=dn",
        "))",
        "(EntityID=2|MarkableID=markable_2|SemType=dn)",
    ]


def test_crac_is_written_as_the_shared_task_s_scorer_reads_it(here):
    van = Mention((Span(0, 2),), minimal=(Span(1, 2),))
    corefkit.write(
        replace(marked("Her van leaks"), entities=[[van], [Mention.over(0, 1)]]),
        "out",
        format="crac",
    )
    assert (here / "out/doc.CONLL").read_text().splitlines() == [
        "TOKEN\tMARKABLE\tMIN\tREFERENCE",
        "Her\tB-markable_1=set_1@B-markable_2=set_2\tword_2@word_1\tnew@new",
        "van\tI-markable_1=set_1\tword_2\tnew",
        "leaks",
    ]


def test_writing_brat_spares_the_files_around_it(here):
    document = read(here, BRAT)
    (here / "ida.ann").unlink()
    corefkit.write(document, "ida.ann")
    assert corefkit.read("ida.ann")[0].entities == document.entities
    (here / "other.txt").write_text("mine")
    with pytest.raises(CorefkitError, match=r"other\.txt already exists"):
        corefkit.write(document, "other.ann")
    corefkit.write(document, ".", format="brat", force=True)
    assert (here / "other.txt").read_text() == "mine"


INTACT = PROJECTS | {
    "conll": {"a": written(GOOD, "conll")},
    "conllu": {"a": TREEBANK},
    "conllua": {"a": written(GOOD, "conllua")},
    "crac": {"a": FORMATS["crac"].write_each(GOOD)[".CONLL"]},
    "jsonl": {"a": written(parsed(TREEBANK, "conllu")[0], "jsonl")},
    "tei ancor": {"a": TEI},
    "labelstudio": {"a": written(GOOD, "labelstudio")},
    "webanno": {"a": FORMATS["webanno"].write_each(GOOD)[".tsv"]},
}
JUNK = [
    "",
    "\t",
    "\n",
    "(",
    ")",
    "-",
    "9",
    "0",
    '"',
    "[",
    "null",
    " ",
    ".",
    "{",
    "}",
    "<",
    "@",
    "²",
]


@pytest.mark.parametrize("kind", INTACT)
@given(st.integers(0, 2**32))
def test_a_damaged_file_gives_documents_or_a_format_error(kind, seed):
    files, random = dict(INTACT[kind]), Random(seed)
    for name in random.choices(list(files), k=random.randint(1, 3)):
        start = random.randrange(len(files[name]) + 1)
        end = start + random.choice([0, 1, 2, 30])
        files[name] = files[name][:start] + random.choice(JUNK) + files[name][end:]
    with (
        TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore", category=CorefkitWarning),
    ):
        lay_out(Path(folder), files)
        try:
            found = corefkit.read(Path(folder, next(iter(files))), format=kind.split()[0])
        except FormatError as error:
            assert error.path.startswith(folder)  # noqa: PT017 - either outcome is right
            return
        for format in WRITTEN:
            corefkit.write(found, f"{folder}/{format}", format=format)
        assert corefkit.read(f"{folder}/jsonl") == found


def test_a_gzipped_annotation_finds_its_text_again(here):
    document = tokenise("Ann left.", "en")
    corefkit.write(document, "a.ann.gz")
    assert corefkit.read("a.ann.gz")[0].text == document.text


def test_only_the_suffix_of_the_annotation_is_taken_off_a_tei_name(here):
    lay_out(here / "tales", DEMOCRAT, rename=("conte", "pour-ursule"))
    assert [document.name for document in corefkit.read("tales")] == ["pour-ursule"]
