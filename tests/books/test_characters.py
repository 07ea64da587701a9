"""Who is who in a book, given a back-end's entities with their usual faults."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corefkit
from corefkit import Bridge, Mention, SplitAntecedent
from corefkit.text.quotations import find_quotations
from corefkit.text.tokeniser import tokenise
from tests.documents import marked


def book(*chapters, language="en", **options):
    documents = [marked(text, f"ch{n}", language=language) for n, text in enumerate(chapters, 1)]
    return corefkit.characters(documents, **options)


def cast(*chapters, **options):
    """Each character's name, with the words of all the mentions."""
    found = {}
    for chapter in book(*chapters, **options).chapters:
        for name, entity in zip(chapter.fields["character_names"], chapter.entities, strict=True):
            found.setdefault(name, []).extend(mention.text for mention in entity)
    return found


def people(*names, language="en"):
    """The aliases of each character, where each name is an entity alone in a chapter."""
    verb = {"en": "said", "fr": "dit"}[language]
    chapters = (f'" Oh , " {verb} [1 {name} ] .' for name in names)
    return sorted(sorted(each.aliases) for each in book(*chapters, language=language).characters)


def test_an_entity_with_two_names_is_split_and_pronouns_follow_the_nearest():
    text = "[1 Ann ] sang . | [1 She ] left . | [1 Beth ] shut [1 her ] book . | [1 Ann ] wept ."
    assert cast(text) == {"Ann": ["Ann", "She", "Ann"], "Beth": ["Beth", "her"]}


def test_a_pronoun_skips_a_name_of_the_other_gender():
    text = "[1 Mrs. Lee ] met [1 Mr. Lee ] . | [1 She ] bowed , and [1 he ] too ."
    assert cast(text) == {"Mrs. Lee": ["Mrs. Lee", "She"], "Mr. Lee": ["Mr. Lee", "he"]}


def test_one_person_has_one_id_in_every_chapter():
    found = book(
        "[1 Mr. Fox ] met [2 Ann Lee ] . | [2 She ] ran .",
        "[1 Poor Miss Lee ] sat . | It was a poor day for [2 Ann ] , and [2 her ] dog .",
    )
    assert found.characters[0] == corefkit.Character(
        1, "Ann Lee", ("Ann Lee", "Ann", "Miss Lee"), {"she": 1, "her": 1}, 5, (2, 3)
    )
    assert [each.fields["character_ids"] for each in found.chapters] == [[2, 1], [1]]


@pytest.mark.parametrize(
    "expected",
    [
        [["Elizabeth Grey", "Miss Grey"], ["Lizzy"], ["Mrs. Grey"]],
        [["Mr. Holt"], ["Mrs. Holt"]],
        [["Walter Quill"], ["Walter Quill Jr."], ["Walter Quill III"]],
        [["Anatole Roux", "Monsieur Roux", "Mr. Roux"]],
        [["the Rabbit", "the White Rabbit"], ["Queen of Hearts", "the Queen"]],
        [["John Marsh", "John P. Marsh", "Marsh"], ["Peter Low"]],
        [["Mr. John Holt"], ["Mrs. John Holt"]],
        [["Ann Lee"], ["Jane Lee"]],
        [["Blake", "Sir Percy", "Sir Percy Blake"], ["Lady Blake"]],
        [["Duke of Kent"], ["Earl of Kent"]],
        [["Mr. King"], ["Mr. Long"]],
    ],
)
def test_which_names_are_one_person(expected):
    assert people(*(name for names in expected for name in names)) == sorted(expected)


def test_french_titles():
    assert people("M. de Lorme", "Mme de Lorme", "Pierre Roux", language="fr") == [
        ["M. de Lorme"], ["Mme de Lorme"], ["Pierre Roux"],
    ]  # fmt: skip


def test_a_title_is_one_however_it_is_spelled():
    assert cast("[1 Dr. Low ] came .", "[1 Doctor Low ] and [2 DR LOW ] .").keys() == {"Dr. Low"}


def test_a_brother_who_is_always_named_in_full_stays_apart():
    assert people(*["Mr. John Holt", "Mr. Holt"] * 3) == [["Mr. Holt"], ["Mr. John Holt"]]


@pytest.mark.parametrize(
    "text",
    [
        "[1 Rosalind Marr ] sat . | [1 She ] read , and [1 Roz ] slept .",
        "[1 Rosalind Marr ] sat , and [1 she ] read . | They called [1 her ] [2 Roz ] .",
    ],
)
def test_a_nickname_joins_where_there_is_a_link(text):
    [found] = book(text).characters
    assert set(found.aliases) == {"Rosalind Marr", "Roz"}


def test_every_occurrence_of_a_name_is_a_mention_unless_it_is_part_of_another():
    found = cast(
        '" Oh , " said [1 the Mouse ] to [2 Mr. Lee ] and [2 Lee ] .',
        "The Mouse swam past [1 a mouse ] , Lee Hall and Lee .",
    )
    assert found == {"the Mouse": ["the Mouse", "The Mouse"], "Lee": ["Mr. Lee", "Lee", "Lee"]}


def test_a_name_that_does_not_refer_stays_so():
    assert cast("[1 Mr. Lee ] is called [x Mr. Lee ] .") == {"Mr. Lee": ["Mr. Lee"]}


def test_types_say_who_is_a_character_and_part_a_place_from_a_person():
    document = marked("[1 Ann York ] saw [2 York ] , and [2 she ] shone .", language="en")
    typed = [
        [replace(mention, extra={"etype": kind}) for mention in entity]
        for entity, kind in zip(document.entities, ["person", "place"], strict=True)
    ]
    [found] = corefkit.characters(replace(document, entities=typed)).characters
    assert (found.aliases, found.mentions) == (("Ann York",), 1)


def test_a_chapter_that_opens_with_a_pronoun_goes_on_with_the_latest_who_fits():
    texts = "[1 Miss Lee ] met [2 Mr. Fox ] .", "[1 She ] woke , and [1 she ] rose ."
    person = {"etype": "person"}
    typed = [
        replace(d, entities=[[replace(m, extra=person) for m in e] for e in d.entities])
        for d in (marked(text, text[3], language="en") for text in texts)
    ]
    found = corefkit.characters(typed).characters
    assert {each.name: each.by_chapter for each in found} == {"Miss Lee": (1, 2), "Mr. Fox": (1, 0)}


def test_a_group_is_no_character_and_a_thing_that_speaks_is_one():
    text = '" Go , " said [1 the men ] . [1 They ] left , and [1 they ] sang . '
    text += '" No , " said [2 the Teapot ] . [2 It ] shone .'
    document = marked(text, language="en")
    typed = [
        [replace(mention, extra={"etype": kind}) for mention in entity]
        for entity, kind in zip(document.entities, ["person", "object"], strict=True)
    ]
    found = corefkit.characters(replace(document, entities=typed)).characters
    assert [each.name for each in found] == ["the Teapot"]


def test_with_no_word_lists_a_pronoun_is_nobody_and_titles_part_two_people():
    text = "[1 Eu ] vi [2 o senhor Ortega ] e [2 a senhora Ortega ] ."
    assert cast(text, language="pt").keys() == {"senhor Ortega", "senhora Ortega"}


def test_with_pronouns_and_titles_alone_there_is_a_narrator():
    text = "[1 Yo ] vi a [2 el señor Ortega ] y a [2 la señora Ortega ] ."
    assert cast(text, language="es").keys() == {"narrator", "señor Ortega", "señora Ortega"}


def test_a_full_name_that_is_used_once_and_never_shortened_is_not_the_name():
    assert cast(*["[1 Mr. Holt ] came ."] * 2, "[1 Rev. Philip Holt ] .").keys() == {"Mr. Holt"}


def test_a_description_that_recurs_is_a_character_of_its_own():
    found = cast(
        "[1 Tom ] ran , and [1 he ] hid . | [1 The miller ] swore . | "
        "[1 The miller ] cut [1 his ] toe .",
        "[1 The old miller ] slept . | [2 The miller ] woke .",
    )
    assert found["Tom"] == ["Tom", "he"]
    assert len(found["The miller"]) == 5


def test_someone_with_no_name_is_met_again_in_the_next_chapter():
    found = cast(
        "[1 A girl ] came , and [1 she ] sat .", "[1 The girl ] rose , and [1 she ] left ."
    )
    assert found == {"A girl": ["A girl", "she", "The girl", "she"]}


def test_a_captain_is_the_one_whom_the_book_names_and_a_father_says_whose():
    chapter = "[1 Ann Lee ] kissed [2 [1 her ] father ] , and saw [3 the captain ] ."
    found = book(chapter, chapter, chapter, "[1 Mr. Lee ] met [2 Captain Fox ] .")
    assert {each.name: set(each.aliases) for each in found.characters} == {
        "Ann Lee": {"Ann Lee"},
        "Mr. Lee": {"Mr. Lee"},
        "Ann Lee's father": {"Ann Lee's father"},
        "Captain Fox": {"Captain Fox", "the captain"},
    }


def test_i_and_you_go_by_who_speaks():
    text = (
        '" [9 I ] am cold , " said [1 Mr. Fox ] . | " Are [9 you ] ? " asked [2 Miss Lee ] . | '
        '" [9 My ] feet are . " | " Take [9 my ] rug . "'
    )
    document, raw, offsets = marked(text, language="en"), "", []
    for place, token in enumerate(document.tokens):
        opens = any(place == start for start, _ in document.sentences)
        raw += "\n\n" if opens else " "
        offsets.append((len(raw), len(raw := raw + token)))
    found = corefkit.characters(replace(document, text=raw, offsets=offsets))
    assert [each.speaker for each in found.quotations] == ["Mr. Fox", "Miss Lee"] * 2
    assert [[mention.text for mention in entity] for entity in found.chapters[0].entities] == [
        ["I", "Mr. Fox", "you", "My"], ["Miss Lee", "my"],
    ]  # fmt: skip


def test_a_tag_that_leads_into_a_speech_is_not_of_the_one_before():
    text = '[1 Mr. Fox ] came . | " [1 I ] won ! " | [2 Miss Lee ] said , " [2 I ] lost . "'
    assert cast(text) == {"Mr. Fox": ["Mr. Fox", "I"], "Miss Lee": ["Miss Lee", "I"]}


def test_the_narrator_does_not_take_the_name_of_someone_told_of():
    found = cast("[1 I ] knocked . | [1 Joseph ] shook [1 his ] head at [1 me ] .", "[1 I ] left .")
    assert found == {"narrator": ["I", "me", "I"], "Joseph": ["Joseph", "his"]}


def test_narrators_are_named_by_those_who_speak_to_them():
    def told_by(name):
        return f'" Sit , [1 {name} ] , " said [2 Mr. Fox ] . | " No , " said [3 I ] . | ' * 2

    found = cast(told_by("Mr. Lane"), "[1 I ] slept .", told_by("Nelly"))
    assert (found["Mr. Lane"].count("I"), found["Nelly"].count("I")) == (3, 2)
    assert cast("Call [1 me ] [2 Jonah ] . | [1 I ] sail .") == {"Jonah": ["me", "Jonah", "I"]}


def test_places_and_groups_are_listed_only_if_asked_for():
    text = "[1 Ann ] saw [2 York ] , [2 its ] walls , [3 the Lees ] , [3 their ] dog and [1 hers ]"
    assert cast(text).keys() == {"Ann"}
    assert cast(text, all_entities=True).keys() == {"Ann", "York", "the Lees"}


def test_a_french_thing_is_no_character_for_being_elle():
    text = "[1 Une table ] tombe , [1 elle ] roule , [1 elle ] casse ."
    assert cast(text, text.replace("table", "femme"), language="fr").keys() == {"Une femme"}


def test_a_language_with_no_word_lists_goes_by_names_alone():
    found = cast("[1 Anna Virta ] tuli . | [1 hän ] istui .", "[1 Anna ] lähti .", language="fi")
    assert found == {"Anna Virta": ["Anna Virta", "hän", "Anna"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'It's the boys' dog,' I said. 'Tis so.", ["'It's the boys' dog,'"]),
        ("The 'walk in' was cold. ‘Go!’ he said.", ["'walk in'", "‘Go!’"]),
        ('"One\nline.\n\n"Two," I said.', ['"One\nline.', '"Two,"']),
        ("“He said ‘no’ to me.” I left.", ["“He said ‘no’ to me.”"]),
        ("— Je pars.\nIl rit. « Non. »", ["— Je pars.", "« Non. »"]),
        ("―Go, said Mr. Fox. I stay.\n--No.", ["―Go,", "I stay.", "--No."]),
        ("—Ven —dijo Ana—. Ya voy.", ["—Ven", "Ya voy."]),
        ("»Komm«, rief er. „Nein.“", ["»Komm«", "„Nein.“"]),
    ],
)
def test_quotations(text, expected):
    offsets = (document := tokenise(text, "en")).offsets
    spans = list(find_quotations(document))
    assert [text[offsets[a].start : offsets[b - 1].end] for a, b in spans] == expected


def with_names(text):
    document = tokenise(text, "en", "book")
    places = [n for n, token in enumerate(document.tokens) if token in ("Ann", "she")]
    return replace(document, entities=[[Mention.over(n, n + 1) for n in places]])


@pytest.mark.parametrize("newline", ["\n", "\r\n\r\n", "\n\n"])
@pytest.mark.parametrize(
    "headings",
    [
        ["CHAPTER I", "CHAPTER II. The Storm"],
        ["Chapter One", "Epilogue"],
        ["1", "2."],
        ["## A", "## B"],
        ["1. The Harbour", "2. Morning"],
    ],
)
def test_a_text_is_cut_at_its_headings_and_nothing_is_lost(headings, newline):
    body = "Ann ran and she fell. " * 20 + "\n\nPart one of the plan failed.\n\n"
    contents = "A Tale\n\n" + "".join(f"{each}\n\n" for each in headings)
    text = (contents + "".join(f"{each}\n\n{body}" for each in headings)).replace("\n\n", newline)
    found = corefkit.characters(with_names(text))
    assert [each.name for each in found.chapters] == [each.strip("# ") for each in headings]
    assert "".join(each.text for each in found.chapters) == text
    assert found.characters[0].by_chapter == (40, 40)
    assert {m.text for each in found.chapters for m in each.mentions} == {"Ann", "she"}


def test_a_chapter_keeps_its_own_links_heads_and_probabilities():
    body = "Ann ran and she fell. " * 20
    document = with_names(f"CHAPTER I\n\n{body}\n\nCHAPTER II\n\n{body}")
    mentions = [replace(m, head=m.start, name_probability=0.5) for m in document.mentions]
    document = replace(
        document,
        entities=[mentions],
        split_antecedents=[SplitAntecedent(mentions[2], tuple(mentions[:2]))],
        bridging=[Bridge(mentions[41], mentions[40])],
    )
    chapters = corefkit.characters(document).predictions
    assert [(len(c.split_antecedents), len(c.bridging)) for c in chapters] == [(1, 0), (0, 1)]
    assert {(m.head - m.start, m.name_probability) for m in chapters[1].mentions} == {(0, 0.5)}


def test_short_front_matter_does_not_decide_the_language():
    front = [marked("Roman", name, language="en", scheme="gum") for name in ("cover", "title")]
    story = marked("[1 Mme Roux ] arrive , et [1 elle ] rit .", language="fr")
    assert corefkit.characters([*front, story]).characters[0].pronouns == {"elle": 1}


def test_the_header_and_licence_of_project_gutenberg_are_left_out():
    marks = "*** {} OF THE PROJECT GUTENBERG EBOOK LOW TIDE ***"
    text = "Title: The Low Tide\n\nBy Ann.\n\n{}\n\nAnn ran, and she fell.\n\n{}\n\nThank Ann."
    found = corefkit.characters(with_names(text.format(*map(marks.format, ["START", "END"]))))
    assert (found.title, found.chapters[0].text.strip()) == (
        "The Low Tide",
        "Ann ran, and she fell.",
    )
    assert corefkit.characters(found.predictions) == found


_PIECES = st.sampled_from(
    re.split(
        "/",
        "Ann/Ann Lee/Mr. Lee/Mrs. Lee/Mr./the Queen/Queen of/de/the miller/a man/the girl/she/"
        "he/it/I/you/we/her father/Ann 's mother/Ann and Tom/"
        "\"/“/”/'/,/./said/_/=x/;/narrator/Ann ( 2 )",
    )
)


@st.composite
def chapters(draw):
    pieces = draw(st.lists(st.tuples(_PIECES, st.integers(0, 3)), min_size=1, max_size=30))
    nested = {"her father": "[9 her ] father", "Ann 's mother": "[8 Ann 's ] mother"}
    text = " ".join(f"[{n} {nested.get(words, words)} ]" if n else words for words, n in pieces)
    return marked(text, language="en", scheme="gum")


@settings(max_examples=60)
@given(st.lists(chapters(), min_size=1, max_size=3), st.booleans())
def test_only_names_are_added_and_an_uncorrected_table_changes_nothing(
    tmp_path_factory, documents, all_entities
):
    found = corefkit.characters(documents, all_entities=all_entities)
    for place, (before, after) in enumerate(zip(documents, found.chapters, strict=True)):
        added = set(after.mentions) - set(before.mentions)
        assert all(each.text.split()[-1].istitle() for each in added)
        assert len(after.mentions) == sum(each.by_chapter[place] for each in found.characters)
    found.write(table := tmp_path_factory.getbasetemp() / "cast.csv", force=True)
    assert corefkit.characters(documents, aliases=table, all_entities=all_entities) == found
