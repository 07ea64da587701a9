import shlex
import signal
from contextlib import suppress
from dataclasses import replace

import pytest

import corefkit
from corefkit.formats import FORMATS
from tests.fuzz.samples import samples
from tests.fuzz.trial import Trial

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGPROF"), reason="needs Linux or macOS")


@pytest.fixture(scope="module")
def sound():
    return samples()


@pytest.mark.filterwarnings("ignore::corefkit.CorefkitWarning")
@pytest.mark.parametrize("format", FORMATS)
def test_every_reader_has_a_sound_sample(sound, tmp_path, format):
    tokens = 0
    for number, case in enumerate(sound[format]):
        path = Trial(case, True, False, "jsonl").lay_out(tmp_path / str(number))
        with suppress(corefkit.FormatError):  # a dialect that is refused is worth fuzzing too
            tokens += len(corefkit.read(path, format=format, reader=case.reader)[0].tokens)
    assert tokens, "add one to tests/fuzz/samples.py"


def test_a_seed_gives_the_same_damage(sound):
    first, again, other = ([Trial.drawn(sound, s, n) for n in range(40)] for s in (0, 0, 1))
    assert first == again != other
    assert sum(trial.case not in sound[trial.case.format] for trial in first) > 30


def spin(_):
    while True:
        pass


@pytest.mark.parametrize(("read", "kind"), [(lambda _: 1 / 0, "ZeroDivision"), (spin, "Hang")])
def test_a_fault_is_reported_with_a_command_that_meets_it(
    sound, command, here, monkeypatch, read, kind
):
    monkeypatch.setitem(FORMATS, "conll", replace(FORMATS["conll"], read=read))
    trial = Trial(sound["conll"][0], True, False, "jsonl")
    assert trial.fault(here, 0.2 if read is spin else 60)[0].startswith(kind)
    if read is not spin:
        with pytest.raises(ZeroDivisionError):
            command(*shlex.split(trial.command(trial.lay_out(here), "out"))[1:])
