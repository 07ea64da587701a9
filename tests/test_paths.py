"""What every command that writes does with awkward paths and streams."""

import io
import os
import shutil
import stat
import subprocess
import sys
import unicodedata
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

import corefkit
from corefkit import CorefkitError, CorefkitWarning
from corefkit._util import staged
from corefkit.models import ready
from tests.documents import chains, marked
from tests.files import BRAT, GLOZZ, MMAX2, lay_out

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="needs modes, links and a shell"),
    pytest.mark.filterwarnings("ignore:.*cannot hold"),
]

ANN = marked("[1 Ann ] said [1 she ] left")
CORPUS = [replace(ANN, name=verb, tokens=(*ANN.tokens[:3], verb)) for verb in "abc"]
MATCHER = "--backend string-match --set max_span=2"
# Each writes a file or folder named {out}, or in the case of "data add", a file named after it.
WRITERS = {
    "convert": "convert gold.conll {out} --to jsonl",
    "convert to a folder": "convert gold.conll {out} --to sacr",
    "predict": "predict gold.conll --model {model} --out {out} --to jsonl",
    "predict to a folder": "predict gold.conll --model {model} --out {out} --to sacr",
    "train": f"train corpus {MATCHER} --out {{out}}",
    "bench": "bench --corpus gold.conll --response gold.conll --out {out}",
    "data add": "data add {out} gold.conll",
}
each_writer = pytest.mark.parametrize("writer", WRITERS)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    trained = corefkit.train("string-match", CORPUS, options={"max_span": 2})
    trained.save(folder := tmp_path_factory.mktemp("paths") / "model")
    return folder


@pytest.fixture
def run(command, here, model, monkeypatch):
    """Runs a line among a few inputs. The data folder is the working one."""
    monkeypatch.setenv("COREFKIT_DATA", str(here))
    monkeypatch.setattr("corefkit.report.plots.plots", lambda _: [])  # they take seconds
    corefkit.write(ANN, "gold.conll")
    for document in CORPUS:
        corefkit.write(document, f"corpus/{document.name}.conll")
    lay_out(here, {"texts/a.txt": "Ann said Ann left.", "s.csv": "id,text\n1,Ann left.\n"})
    return lambda line, out="": command(*line.format(out=out, model=model).split())


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def check_refused(run, line, message, out=""):
    before = contents()
    status, _, said = run(line, out)
    assert (status, said.count("error: "), contents()) == (2, 1, before)
    assert message in said
    assert "--force" not in said


@pytest.mark.parametrize("force", ["", " --force"])
@pytest.mark.parametrize(
    "line",
    [
        "convert gold.conll gold.conll",
        "convert link.conll ./corpus/../gold.conll",
        "convert gold.conll link.conll",
        "convert gold.conll twin.conll",  # as GOLD.conll is, where case is ignored
        "convert corpus corpus/a.conll",
        "convert brat brat --to brat",
        "predict s.csv --model {model} --out s.csv",
        "predict texts --model {model} --to resolved --out texts/",
        "predict texts/a.txt --model {model} --to resolved --out texts/",
        "predict texts --model {model} --to resolved --out texts/a.txt",
        "bench --corpus gold.conll --response out/results.csv --out out",
        "bench out/report.md --out out",
    ],
)
def test_no_command_replaces_its_input_or_advises_it(run, here, line, force):
    Path("link.conll").symlink_to("gold.conll")
    Path("twin.conll").hardlink_to("gold.conll")
    corefkit.write(ANN, "brat", format="brat")
    lay_out(here, {"out/results.csv": "text\nAnn\n", "out/report.md": 'response = "sample"'})
    check_refused(run, line + force, "both input and output" if force else "input")


def test_nor_a_companion_a_named_corpus_a_model_or_standard_input(run, here, model, monkeypatch):
    corefkit.write(ANN, "doc.ann")
    run("data add mine gold.conll")
    shutil.copytree(model, "model")
    with Path("s.csv").open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        for line in (
            "convert doc.ann doc.txt --to jsonl",
            "convert mine gold.conll",
            "convert - s.csv",
            "predict s.csv --model model --out model/model.json --to jsonl",
        ):
            check_refused(run, f"{line} --force", "both input and output")


def test_train_does_not_replace_the_model_that_it_starts_from(run, tiny):
    tiny.save("model")
    line = "train corpus --backend cluster-rank --init model --out model --force"
    check_refused(run, line, "both input and output")


@pytest.mark.parametrize(
    "line",
    [
        "predict texts --model {model} --out texts/o.conllu",
        "predict texts --model {model} --out texts/out/ --to resolved",
        "convert corpus corpus/all.jsonl",
        "convert corpus corpus/out --to sacr",
        "bench --corpus corpus --response corpus --out corpus/reports",
        "bench --corpus corpus --response corpus --out corpus",
    ],
)
def test_no_command_takes_its_earlier_output_for_input(run, line):
    assert run(f"{line} --force")[0] == 0
    check_refused(run, f"{line} --force", "both input and output")


def test_output_that_harms_no_input_may_stand_beside_it(run):
    Path("texts/o.html.partial-wal").write_text('{"text": "left by a killed run"}')
    assert "left out" not in run("predict texts --model {model} --out texts/p.html")[2]
    for line in "--out texts/p.html", "--out texts --to brat":
        assert run(f"predict texts --model {{model}} --force {line}")[0] == 0
    assert corefkit.read("texts/a.ann")[0].text == "Ann said Ann left."
    for _ in range(2):
        assert run(f"train corpus {MATCHER} --out corpus/model --force")[0] == 0


@pytest.mark.filterwarnings("ignore:.*left out")
def test_python_spares_its_input_too(run, model):
    before = contents()
    for call in (
        lambda: corefkit.write("gold.conll", "gold.conll", force=True),
        lambda: corefkit.predict_files("texts", "texts/", to="resolved", model=model, force=True),
        lambda: corefkit.predict_files(iter(["s.csv"]), "s.csv", model=model, force=True),
    ):
        with pytest.raises(CorefkitError, match="both input and output"):
            call()
    assert contents() == before
    corefkit.bench("corpus", responses="corpus", out="corpus/reports")
    with pytest.raises(CorefkitError, match="both input and output"):
        corefkit.bench("corpus", responses="corpus", out="corpus/reports")
    corefkit.write(corefkit.read("gold.conll"), "gold.conll", force=True)  # two steps, as asked


@each_writer
def test_force_keeps_modes(run, writer):
    before = contents()
    assert run(WRITERS[writer], "out")[0] == 0
    modes = {path: 0o750 if path.is_dir() else 0o640 for path in contents() if path not in before}
    for path, mode in modes.items():
        path.chmod(mode)
        if path.is_file():
            path.write_bytes(path.read_bytes() + b"\n")
    stale = contents()
    assert run(f"{WRITERS[writer]} --force", "out")[0] == 0
    assert {path: stat.S_IMODE(path.stat().st_mode) for path in modes} == modes
    assert all(path.read_bytes() != stale[path] for path in modes if path.is_file())


def test_a_private_file_s_successor_is_private_from_the_start(here):
    (path := here / "a").touch(0o600)
    with staged(path) as draft:
        draft.write_text("secret")
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600


@each_writer
@pytest.mark.parametrize("out", ["é" * 128, f"new/{'n' * 256}/out"], ids=["name", "folder"])
def test_a_name_that_is_too_long(run, writer, out):
    is_no_name = writer == "data add" and "/" in out
    check_refused(run, WRITERS[writer], "cannot name" if is_no_name else "name too long", out)


@pytest.mark.parametrize("writer", [name for name in WRITERS if name != "data add"])
def test_the_longest_name_can_be_written(run, writer):
    assert run(WRITERS[writer], name := "a." + "n" * 253)[0] == 0
    assert Path(name).exists()


@each_writer
def test_a_loop_of_links(run, writer):
    for name in "loop", "loop.corpus.json":
        Path(name).symlink_to(name)
    for out in ["loop"] if writer == "data add" else ["loop", "loop/out"]:
        check_refused(run, f"{WRITERS[writer]} --force", "symbolic links", out)


@pytest.mark.parametrize(
    "line", ["predict s.csv --model {out}", "bench {out}", "data add x {out}", "score {out} s.csv"]
)
def test_such_paths_as_input(run, line):
    Path("loop").symlink_to("loop")
    for path in "loop", "n" * 256:
        check_refused(run, line, path, path)


@pytest.mark.parametrize("writer", ["convert to a folder", "predict to a folder"])
def test_documents_get_files_that_differ_on_every_file_system(run, writer):
    names = ["ann", "Ann", "ANN", "é", "É", "e\u0301", "a/b", "A/b"]
    corefkit.write([replace(ANN, name=name) for name in names], "many.jsonl")
    assert run(WRITERS[writer].replace("gold.conll", "many.jsonl"), "out")[0] == 0
    folded = {unicodedata.normalize("NFD", path.name).casefold() for path in Path("out").iterdir()}
    assert len(folded) == len(names)
    assert sorted(document.name for document in corefkit.read("out")) == sorted(names)


def test_a_document_s_name_may_be_unfit_for_a_file(here):
    names = ["é" * 200 + "1", "é" * 200 + "2", "\ud800", ""]
    with pytest.warns(CorefkitWarning, match="shortened"):
        corefkit.write([replace(ANN, name=name) for name in names], "out", format="crac")
    assert len(corefkit.read("out")) == len(names)


@pytest.mark.parametrize("out", ["a.txt", "a.TXT"])
def test_a_file_does_not_replace_its_own_companion(run, out):
    check_refused(run, "convert gold.conll {out} --to brat", "ends in .ann", out)


def test_a_zip_s_files_that_differ_only_in_case_keep_their_own_companions(here):
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name, text in ("a", "Ann"), ("A", "Bob"):
            archive.writestr(f"{name}.txt", text)
            archive.writestr(f"{name}.ann", f"T1\tPER 0 3\t{text}\n")
    assert {d.name: d.text for d in corefkit.read("a.zip")} == {"a": "Ann", "A": "Bob"}


def test_a_model_is_saved_with_its_card(run, model):
    shutil.copytree(model, "first")
    Path("first/README.md").write_text("Under CC BY-SA.")
    for force in False, True:
        corefkit.load("first").save("second", force=force)
    corefkit.bench("sample:dev", models="second", out="out")
    [copy] = Path("out/runs").glob("*/model/README.md")
    assert copy.read_text() == "Under CC BY-SA."


def test_a_ready_model_is_saved_with_its_licence(en, here):
    en.save("copy")
    assert Path("copy/README.md").read_bytes() == (ready.HOME / "en/README.md").read_bytes()


def pipe(monkeypatch, data):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))


def test_a_zip_on_standard_input(here, monkeypatch):
    corefkit.write(ANN, "brat", format="brat")
    pipe(monkeypatch, Path(shutil.make_archive("a", "zip", "brat")).read_bytes())
    assert list(map(chains, corefkit.read("-"))) == [[["Ann", "she"]]]


@pytest.mark.parametrize("text", [*GLOZZ.values(), BRAT["ida.ann"], MMAX2["bike.mmax"]], ids=len)
def test_half_a_project_on_standard_input(command, monkeypatch, text):
    pipe(monkeypatch, text.encode())
    status, _, said = command("convert", "-", "-")
    assert (status, "which a pipe cannot bring" in said) == (2, True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("convert gold.conll - >/dev/full", 2, "standard output: No space left"),
        ("data list >/dev/full", 2, "standard output: No space left"),
        ("convert sample:dev - >&-", 2, "standard output: it is closed"),
        ("convert - - <&-", 2, "standard input is closed"),
        ("convert corpus - >>corpus/a.conll", 2, "both input and output"),
        ("convert sample:dev out.conll <&- >&- 2>&-", 0, ""),
        ("convert sample - | true", 0, ""),
    ],
)
def test_streams_that_are_full_or_closed(run, line, status, message):
    shell = ["sh", "-c", f'"$0" -m corefkit {line}', sys.executable]
    # With a buffer, a failure may come only as the program ends.
    buffered = {"PYTHONUNBUFFERED": "1" if line.startswith("data") else ""}
    done = subprocess.run(shell, capture_output=True, text=True, env=os.environ | buffered)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 2 if message else 0)
    assert message in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_device_that_is_full(run):
    check_refused(run, "convert gold.conll /dev/full --to conll", "No space left")
