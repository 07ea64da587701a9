"""Who speaks in transcripts, subtitles, tables, chats and mail; and entities' names and types."""

import csv
import io
import json
from dataclasses import replace

import pandas as pd
import pytest

import corefkit
from corefkit import FormatError, Mention
from corefkit.formats import ReadOptions, read_record, read_upload
from corefkit.formats.json import jsonl
from corefkit.postprocess.participants import entity_names, with_participants
from tests.formats import office_files as made

TURNS = [("Ann Lee", "I sent Bo the plan ."), ("Cy", "Did he read it ?")]


def read(name, text, **options):
    [document] = read_upload(
        name, text.encode() if isinstance(text, str) else text, ReadOptions(**options)
    )
    return document


def turns(document):
    speakers = document.speakers or [None] * len(document.tokens)
    return [(speakers[a], " ".join(document.tokens[a:b])) for a, b in document.turns]


@pytest.mark.parametrize("format", [None, "dialogue"])
@pytest.mark.parametrize(
    ("name", "turn"),
    [
        ("a.txt", "{0}: {1}\r\n"),
        ("a.txt", "00:06 {0}:\n{1}\n\n"),
        ("a.txt", "[1:02:03.5] {0} : {1}\n"),
        ("a.txt", "{0} (00:06): {1}\n"),
        ("a.txt", "{0}: [00:06] {1}\n"),
        ("a.txt", "{0}   0:06\n{1}\n\n"),
        ("a.txt", "00:06 - 00:09\n{0}: {1}\n"),
        ("a.txt", "31/12/20, 9:05 pm - {0}: {1}\n"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n{{\\an8}}{0}: <i>{1}</i>\n\n"),
        ("a.txt", "1\r\n00:00:01,000 --> 00:00:02,000\r\n[{0}]: {1}\r\n"),
        ("a.vtt", "NOTE a\nb\n\nid-1\n00:01.000 --> 00:02.000 line:0\n<v.loud {0}>{1}</v>\n\n"),
    ],
)
def test_a_transcript_needs_no_flag(name, turn, format):
    text = "".join(turn.format(who, said[:-2] + said[-1]) for who, said in TURNS)
    assert turns(read(name, text, format=format)) == TURNS


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "**Ann Lee:** I sent Bo the plan.\n**Cy**: Did he read it?"),
        ("a.html", "<p>Ann Lee: I sent Bo the plan.<br>Cy: Did he read it?"),
        ("a.docx", made.docx(["Ann Lee: I sent Bo the plan.", "Cy: Did he read it?"])),
        ("a.pdf", made.pdf(made.typeset(["Ann Lee: I sent Bo the plan.", "Cy: Did he read it?"]))),
        ("a.csv", "Speaker;Text\nAnn Lee;I sent Bo the plan.\nCy;Did he read it?"),
        ("a.jsonl", r'{"text": "Ann Lee: I sent Bo the plan.\nCy: Did he read it?"}'),
    ],
    ids=lambda value: value[:5] if isinstance(value, str) else "",
)
def test_a_transcript_in_another_format(name, content):
    assert turns(read(name, content)) == TURNS


@pytest.mark.parametrize(
    "text",
    [
        "Note: I left the key.\nWarning: Do you have it?",
        "Title: Emma\nAuthor: Jane Austen\n\nI was late.",
        "Apple: a fruit.\nLeek: a vegetable.",
        "She had one rule: I must not ask.\nHe had another: you must.",
        "Colour: red\nSize: 4\nColour: blue\nSize: 5",
        "Lunch 12:30\nKeynote 14:00\n",
        "Exhibit 1: I saw it.\nExhibit 2: I took it.",
        "It rained.\n" * 9 + "Ann: Did you?\nBo: I did.\n" + "It stopped.\n" * 9,
        ("Ann: Did you?\nBo: I did.\n" + "It rained.\n" * 30) * 5,
    ],
)
def test_prose_with_a_few_colons_stays_prose(text):
    document = read("a.txt", text)
    assert (document.speakers, "".join(document.tokens)) == ((), "".join(text.split()))


def test_speeches_of_several_paragraphs():
    call = "Our call\n\n" + ("Ann: I agree.\n\n" + "Sales rose.\n\n" * 6 + "Bo: Why?\n\n") * 4
    assert [speaker for speaker, _ in turns(read("a.txt", call))] == [None, *["Ann", "Bo"] * 4]


def test_a_user_may_say_that_nobody_speaks():
    text = "Ann: I left.\nBo: Did you?"
    assert read("a.txt", text).speakers
    assert not read("a.txt", text, format="text").speakers
    assert not read_record({"text": text}, "a", ReadOptions(reader={"speaker": ""})).speakers
    table = b"call_id,speaker,text\n1,Ann,Hi.\n1,Bo,Hi.\n2,Ann,Bye."
    assert [each.text for each in read_upload("a.csv", table)] == ["Hi.\nHi.", "Bye."]
    assert len(read_upload("a.csv", table, ReadOptions(reader={"speaker": ""}))) == 3


def cues(*texts):
    return "".join(f"00:0{n}.000 --> 00:0{n}.900\n{text}\n\n" for n, text in enumerate(texts))


def test_a_sentence_runs_over_cues():
    document = read("a.vtt", cues("<v Ann>I told", "<v Ann>Bo &amp; Al", "so.<v Cy>Good."))
    assert turns(document) == [("Ann", "I told Bo & Al so ."), ("Cy", "Good .")]
    assert len(document.sentences) == 2
    rolling = cues(" \nI<00:00.5><c> told</c>", "I told\n ", "I told\nBo<00:02.5><c> so</c>")
    assert read("a.vtt", rolling).text == "I told Bo so"


def test_a_film_names_a_speaker_for_one_sentence():
    film = cues("ANN: I told", "him.", "No.", "No.", "- Why\n- Remember: he left", "Oh.", "Yes.")
    assert read("a.srt", film).text == "ANN: I told him.\nNo. No.\nWhy\nRemember: he left Oh. Yes."


def test_chat_records_and_named_fields():
    parts = [{"type": "text", "text": "Who?"}, {"type": "image_url"}]
    messages = [{"role": "user", "content": parts}, {"role": "assistant", "content": None}]
    chat = read_record({"messages": [*messages, {"role": "assistant", "content": "Bo."}]}, "a")
    assert turns(chat) == [("user", "Who ?"), ("assistant", "Bo .")]
    assert read_record({"page_content": "Hi."}, "a").text == "Hi."
    named = ReadOptions(reader={"text": "body"})
    document = read_record({"body": "Hi.", "text": 1}, "a", named)
    assert (document.text, document.fields) == ("Hi.", {"text_": 1})
    with pytest.raises(FormatError, match=r'no text under "body". It has: Body'):
        read_record({"Body": "Hi."}, "a", named)


MAIL = """From: "Ray, Bob" <bob@example.com>
To: cy@example.com
Subject: =?utf-8?q?Caf=C3=A9?=
MIME-Version: 1.0

I told you so

On Mon, 2 Apr 2012 at 6:26 PM, Cy Dunn <cy@example.com> wrote:
> Did you? I forgot.
>
> From: Al Fox [mailto:al@example.com]
> Sent: Monday, April 2, 2012 5:44 PM
> To: Bob Ray; Cy Dunn
>
> I warned you.

Fine, says Bob.
> "I see"
"""


def test_each_quoted_mail_has_its_own_sender():
    assert turns(read("saved", MAIL)) == [
        ("Bob Ray", "Café I told you so"),
        ("Cy Dunn", "Did you ? I forgot ."),
        ("Al Fox", "I warned you ."),
        ("Bob Ray", "Fine , says Bob ."),
        ("Cy Dunn", '" I see "'),
    ]


def test_in_mail_i_is_the_sender_and_you_the_one_recipient():
    document = read("a.eml", MAIL)
    spans = [
        Mention.over(n, n + 1) for n, t in enumerate(document.tokens) if t in ("I", "you", "Bob")
    ]
    guessed = [[m for m in spans if document.words(m) == [word]] for word in ("I", "you", "Bob")]
    linked = with_participants(replace(document, entities=guessed))
    said = [[(linked.speakers[m.start][:2], m.text) for m in e] for e in linked.entities]
    assert list(zip(entity_names(linked), said, strict=True)) == [
        ("Bob", [("Bo", "I"), ("Cy", "you"), ("Bo", "Bob")]),
        ("Cy Dunn", [("Bo", "you"), ("Cy", "I")]),
        ("Al Fox", [("Al", "I")]),
        ("you", [("Al", "you")]),
        ("I", [("Cy", "I")]),
    ]


def test_a_mail_s_text_parts_are_read_and_no_others():
    part = "--x\nContent-Type: text/{}\n\n{}\n".format
    parts = [
        part("html; charset=iso-8859-1", "<style>p {}</style><p>Zoë’s\n<b>van</b>"),
        part("plain\nContent-Disposition: attachment", "Secret"),
        part("plain; charset=unknown", "Bye"),
    ]
    mail = f"From: Al <a@b.c>\nContent-Type: multipart/mixed; boundary=x\n\n{''.join(parts)}--x--"
    assert read("a.eml", mail.encode("cp1252")).text.endswith("\nZoë’s van\n\nBye")


def typed(**fields):
    document = read_record({"text": "Ann Lee left Oslo. She ran.", "language": "en", **fields}, "a")
    ann = [replace(Mention.over(*span), extra={"etype": "person"}) for span in [(0, 2), (5, 6)]]
    return replace(document, entities=[ann, [Mention.over(3, 4)]])


def test_each_entity_s_name_and_type_is_written(here):
    import pyarrow.parquet

    expected = [("Ann Lee", "person"), ("Oslo", None)]
    for name in "a.jsonl", "a.parquet", "a.csv":
        corefkit.write(typed(), name)
    for record in (
        json.loads((here / "a.jsonl").read_text()),
        *pyarrow.parquet.read_table("a.parquet").to_pylist(),
    ):
        assert [(each["name"], each["type"]) for each in record["entities"]] == expected
    rows = csv.DictReader(io.StringIO((here / "a.csv").read_text()))
    assert [(row["entity_name"], row["entity_type"] or None) for row in rows][:2] == expected


@pytest.mark.filterwarnings("ignore:.*cannot hold (?!entity types)")
@pytest.mark.parametrize("format", ["jsonl", "conllu", "brat", "sacr", "webanno", "labelstudio"])
def test_a_type_comes_back(here, format):
    corefkit.write(typed(), "out", format=format)
    assert corefkit.read("out")[0].entities[0].type == "person"


def test_a_user_s_own_entities_are_kept():
    document = typed(entities=["#oslo"], entities_=1)
    record = json.loads(jsonl.dumps(document))
    assert (record["entities_"], jsonl.loads(json.dumps(record))) == (["#oslo"], document)
    released = {"sentences": [["Hi"]], "entities": [{"name": "x"}], "corefkit": {"version": 1}}
    assert read_record(released, "a").fields == {"entities": [{"name": "x"}]}


@pytest.mark.parametrize("at_once", [1, 2, 3, 99])
def test_a_record_that_is_written_in_pieces_is_the_same(monkeypatch, at_once):
    monkeypatch.setattr(jsonl, "_AT_ONCE", at_once)
    assert "".join(jsonl.write([typed()])) == jsonl.dumps(typed())


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "layout",
    ["[00:00:0{}] {}\n", "0:0{}\n{}\n", "(0:0{})\n{}\n\n", "[00:0{0}.000 --> 00:0{0}.900]  {1}\n"],
)
def test_times_with_no_names_are_no_tokens_and_end_no_sentence(layout, line_end):
    lines = ["I sent Bo", "the plan at 9:30. Did he", "read it?"]
    text = "".join(layout.format(*each) for each in enumerate(lines)).replace("\n", line_end)
    document = read("a.txt", text)
    sentences = [" ".join(document.tokens[a:b]) for a, b in document.sentences]
    assert (document.text, sentences) == (text, ["I sent Bo the plan at 9:30 .", TURNS[1][1]])


def test_a_turn_runs_over_times_and_prose_keeps_its_own():
    text = "[0:01] Ann Lee: I sent Bo\n[0:03] the plan.\n[0:05] Cy: Did he read it?"
    assert turns(read("a.txt", text)) == TURNS
    prose = "She left at\n9:30 and came back at\n10:15 with Bo.\n" + "It rained.\n" * 4
    assert "9:30" in read("a.txt", prose).tokens


def test_parquet_with_a_speaker_column_is_a_dialogue():
    rows = [{"call_id": n, "Speaker": who, "text": said} for n in (7, 8) for who, said in TURNS]
    pd.DataFrame(rows).to_parquet(saved := io.BytesIO())
    calls = read_upload("a.parquet", saved.getvalue())
    assert {each.name: turns(each) for each in calls} == {"7": TURNS, "8": TURNS}
    assert len(read_upload("a.parquet", saved.getvalue(), ReadOptions(reader={"speaker": ""}))) == 4


def test_subtitles_lose_their_tags_and_no_other_brackets(here):
    cue = '1\n00:00:01,000 --> 00:00:02,000\n<i>If</i> x <y and z> <font color="red">w</font>\n'
    (here / "a.srt").write_text(cue)
    assert corefkit.read("a.srt")[0].text == "If x <y and z> w"
