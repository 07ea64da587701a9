"""Parquet in and out, pandas Series, and the mentions as a data frame."""

import gzip
import io
import json
import sys
import zipfile
from dataclasses import replace
from datetime import date
from decimal import Decimal
from functools import partial
from pathlib import Path
from random import Random
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning, FormatError
from corefkit.formats import ReadOptions, stream
from corefkit.formats.raw import parquet
from corefkit.formats.views import document_table
from tests.documents import in_text
from tests.test_docs import examples

TEXTS = ["Zoé 😀 said that she left. She ran.", None, "She said that she left."]
STORY = in_text("[1[2Zoé's] van] 😀 leaks.\n\n[0It] seems that [2she] sold [1it].")
OURS = ["doc_key", "text", "language", "genre", "entities", "non_referring"]
COLUMNS = {
    "id": pa.array([2**64 - 1, None, 3], pa.uint64()),
    "stars": pa.array([1, 2, None], pa.int8()),
    "score": pa.array([0.1, float("inf"), None], pa.float32()),
    "vector": pa.array([[float("nan")], [1], None], pa.list_(pa.float32())),
    "view": pa.array(["a", None, "b"], pa.string_view()),
    "when": pa.array([1_700_000_000_123_456_789, None, 0], pa.timestamp("ns", "Europe/Paris")),
    "day": pa.array([19_000, None, 3_000_000], pa.date32()),  # the last is beyond Python's
    "hour": pa.array([1, None, 1000], pa.time64("ns")),
    "took": pa.array([1, None, 2], pa.duration("ms")),
    "price": pa.array([Decimal("1.50"), None, None], pa.decimal128(9, 2)),
    "data": pa.array([b"\xff", None, b""]),
    "uuid": pa.array([UUID(int=1).bytes, None, None], pa.uuid()),
    "kind": pa.array(pd.Categorical(["b", None, "a"])),
    "size": pa.array(pd.Categorical(["large", "small", None], ["small", "large"], ordered=True)),
    "tags": pa.array([[{"on": date(2024, 1, 2)}], [], None]),
    "counts": pa.array([[("a", 1)], None, []], pa.map_(pa.string(), pa.int16())),
    "unused": pa.array([None] * 3, pa.int32()),
    "sentences": pa.array([2, None, 2], pa.int16()),  # a key of jsonl, as which documents travel
}


def save(path="a.parquet", *, options=None, **columns):
    pq.write_table(pa.table(columns), path, **options or {})
    return Path(path)


@pytest.fixture
def predict(command, matcher, tmp_path):
    matcher.save(tmp_path / "model")
    return partial(command, "predict", "--model", tmp_path / "model")


@pytest.mark.parametrize("way", ["command", "convert", "python"])
def test_columns_keep_their_types(command, predict, matcher, monkeypatch, way):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 2)
    monkeypatch.setattr(document_table, "GROUP_ROWS", 2)
    before = pq.read_table(save(text=TEXTS, **COLUMNS))
    if way == "python":
        corefkit.write(matcher.predict(corefkit.read("a.parquet")), "b.parquet")
    elif way == "convert":
        assert command("convert", "a.parquet", "b.parquet")[0] == 0
    else:
        assert predict("a.parquet", "--resolved", "--out", "b.parquet")[0] == 0
    after = pq.read_table("b.parquet")
    assert after.schema.names == [*OURS, *COLUMNS, *["resolved", "edits"] * (way == "command")]
    if way == "command":
        assert after["edits"].type.value_type.names == [
            "start",
            "end",
            "replacement",
            "probability",
        ]
    assert pq.ParquetFile("b.parquet").num_row_groups == 2
    for name in COLUMNS:
        assert after[name].type == before[name].type, name
        if name in ("kind", "size", "vector"):  # the codes may differ, and NaN equals nothing
            assert str(after[name].to_pylist()) == str(before[name].to_pylist())
        else:
            assert after[name].equals(before[name]), name
    assert list(after["size"].to_pandas().cat.categories) == ["small", "large"]
    assert after["doc_key"].to_pylist() == ["a-1", "a-2", "a-3"]
    assert [bool(each) for each in after["entities"].to_pylist()] == [
        way != "convert",
        0,
        way != "convert",
    ]


def test_formats_of_text_get_plain_values(predict):
    save(text=TEXTS, **COLUMNS)
    first, second, _ = map(json.loads, predict("a.parquet")[1].splitlines())
    assert first["when"] == "2023-11-14T23:13:20.123456789+01:00"
    assert [first[name] for name in ("id", "price", "data")] == [2**64 - 1, "1.50", "/w=="]
    assert (first["tags"], second["score"]) == ([{"on": "2024-01-02"}], None)
    assert ",2022-01-08," in predict("a.parquet", "--to", "csv")[1]


def test_a_field_that_was_changed_is_written_as_it_is_now(here):
    [document] = corefkit.read(save(text=["Hi."], stars=[1], gone=[2], entities=[3], entities_=[4]))
    document.fields["stars"] = "many"
    del document.fields["gone"]
    corefkit.write(document, "b.parquet")
    rows = pq.read_table("b.parquet").drop_columns(OURS).to_pylist()
    assert rows == [{"stars": "many", "entities__": 3, "entities_": 4}]


def test_entities_are_nested_under_one_schema(here):
    corefkit.write(STORY, "a.parquet")
    [row] = pq.read_table("a.parquet").to_pylist()
    assert [
        (
            e["entity"],
            e["name"],
            [row["text"][m["start_char"] : m["end_char"]] for m in e["mentions"]],
        )
        for e in row["entities"]
    ] == [(1, "Zoé's van", ["Zoé's van", "it"]), (2, "Zoé", ["Zoé's", "she"])]
    assert [(m["mention"], m["sentence"]) for m in row["non_referring"]] == [("It", 2)]
    for number, documents in enumerate([[], corefkit.Document("\ud800", ("a",))]):
        corefkit.write(documents, f"{number}.parquet")
        assert pq.read_schema(f"{number}.parquet") == pq.read_schema("a.parquet")


def test_fields_with_no_declared_type_take_one_that_fits_them_all(here, monkeypatch):
    monkeypatch.setattr(document_table, "GROUP_ROWS", 1)
    fields = [{"n": 1, "mixed": 1, "list": [1]}, {"n": 2.5, "mixed": "a", "late": True}]
    with pytest.warns(CorefkitWarning, match='"mixed" has values of several types'):
        corefkit.write([replace(STORY, name=str(f), fields=f) for f in fields], "a.parquet")
    assert pq.read_table("a.parquet").drop_columns(OURS).to_pydict() == {
        "n": [1.0, 2.5], "mixed": ["1", "a"], "list": ["[1]", None], "late": [None, True],
    }  # fmt: skip


def test_rows_are_read_as_those_of_csv(here):
    frame = pd.DataFrame(
        {
            "Doc_Key": [7, 8], "Review": ["*Ann* ran `x y`.", None], "language": [None, "fr"],
            "genre": ["news", None], "shop": ["a", "b"],
        }
    )  # fmt: skip
    frame.to_parquet("a.parquet")
    frame.to_csv("a.csv", index=False)
    reader = {"text": "review", "markup": "markdown"}
    assert corefkit.read("a.parquet", reader=reader) == corefkit.read("a.csv", reader=reader)
    with pytest.raises(FormatError, match=r'no column "text".*Doc_Key, Review'):
        corefkit.read("a.parquet")
    with pytest.raises(FormatError, match='"Doc_Key" holds int64, not text'):
        corefkit.read("a.parquet", reader={"text": "doc_key"})


def test_it_is_found_however_it_is_packed(here, command, monkeypatch):
    data = save(text=["Ann left."]).read_bytes()
    Path("bare").write_bytes(data)
    Path("a.parquet.gz").write_bytes(gzip.compress(data))
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part-0.parquet", data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    corefkit.write("a.parquet", "b.parquet.gz")
    for path in "bare", "a.parquet.gz", "a.zip", "-", "b.parquet.gz":
        assert [each.text for each in corefkit.read(path)] == ["Ann left."]
    Path("gene").write_text("PAR1 is a receptor.")
    assert corefkit.read("gene")[0].tokens[0] == "PAR1"


def test_standard_output(here, capfdbinary):
    corefkit.write(STORY, "-", format="parquet")
    assert pq.read_table(io.BytesIO(capfdbinary.readouterr().out))["text"][0].as_py() == STORY.text


def test_a_terminal_gets_none(on_screen):
    with pytest.raises(CorefkitError, match="not text"):
        corefkit.write(STORY, "-", format="parquet")


@pytest.mark.parametrize(
    "column",
    [
        {"language": ["en", "not one", "en"]},
        {"text": pa.array([b"Hi.", b"\xff", b"Hi."]).view(pa.string())},
        {"note": pa.array([b"a", b"\xff", b"c"]).view(pa.string())},
        {"doc_key": ["a-1", "a-1", "a-3"]},
    ],
)
def test_a_bad_row_costs_that_row(here, column):
    save(**{"text": ["Hi."] * 3} | column)
    with pytest.raises(FormatError, match=r"a\.parquet:2: "):
        corefkit.read("a.parquet")
    with pytest.warns(CorefkitWarning, match="left out"):
        assert [d.name for d in corefkit.read("a.parquet", skip_invalid=True)] == ["a-1", "a-3"]


def test_a_damaged_file(here):
    data = save(text=TEXTS, options={"write_page_checksum": True}).read_bytes()
    for damaged in b"", data[:-20], data[40:], data.replace(b"left", b"lift"):
        Path("a.parquet").write_bytes(damaged)
        with pytest.raises(FormatError, match="damaged"):
            corefkit.read("a.parquet")
    with pytest.raises(FormatError, match="no rows"):
        corefkit.read(save(text=pa.array([], pa.string())))


def test_a_large_row_group_is_never_all_in_memory(here):
    random = Random(0)
    path = save(text=["Hi."] * 20_000, data=[random.randbytes(1500) for _ in range(20_000)])
    assert pq.ParquetFile(path).num_row_groups == 1
    before = pa.total_allocated_bytes()
    documents = stream(path, ReadOptions())
    next(documents)
    assert pa.total_allocated_bytes() - before < path.stat().st_size / 3


def test_without_pyarrow(predict, monkeypatch):
    save(text=TEXTS)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    for arguments in ["a.parquet", "--skip-invalid"], ["absent.txt", "--out", "b.parquet"]:
        status, _, messages = predict(*arguments)
        assert status
        assert 'pip install "corefkit[parquet]"' in messages


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_a_series_with_missing_values(matcher, dtype):
    documents = matcher.predict(pd.Series(TEXTS, [7, 3, 7], dtype))
    assert [(d.text, d.fields["index"]) for d in documents] == [*zip(TEXTS, [7, 3, 7], strict=True)]
    assert (documents[1].entities, corefkit.resolve(documents[1])) == ((), "")


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([9, 4, 2]),
        pd.Index(["x", "y", "z"], name="id"),
        pd.date_range("2024-01-01", periods=3, tz="UTC"),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["shop", None]),
    ],
)
def test_mentions_join_the_frame_that_they_came_from(here, matcher, index):
    frame = pd.DataFrame({"text": TEXTS}, index)
    documents = matcher.predict(frame)
    table = corefkit.mentions(documents)
    joined = table.join(frame, on=list(frame.reset_index().columns[:-1]))
    assert set(joined.text) == {TEXTS[0], TEXTS[2]}
    assert [r.text[r.start_char : r.end_char] for r in joined.itertuples()] == list(table.mention)
    for name in "a.jsonl", "a.csv", "a.parquet":
        corefkit.write(documents, name)


def test_mentions_are_the_rows_of_csv(here):
    documents = [replace(STORY, fields={"entity": 2**62 + 1}), replace(STORY, name="b")]
    corefkit.write(documents, "a.csv")
    table = corefkit.mentions(documents)
    assert table.to_csv(index=False).splitlines() == Path("a.csv").read_text("utf-8").splitlines()
    assert corefkit.mentions([]).dtypes.equals(corefkit.mentions(STORY).dtypes)
    assert corefkit.mentions(replace(STORY, name="=a")).doc_key[0] == "=a"


def test_the_manual_s_example(sample, quick, monkeypatch):
    model = corefkit.train("singletons", sample["train"], options=quick["singletons"])
    monkeypatch.setattr(corefkit, "load", lambda _: model, raising=False)
    [code] = [each for each in examples("text.md", "python") if "pandas" in each]
    exec(code, names := {})
    assert set(names["mentions"].stars) == {5}
