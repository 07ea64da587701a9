"""One damaged input, read and then written, as `corefkit convert` would."""

import shlex
import signal
import traceback
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

import corefkit
from corefkit.formats import WRITTEN
from tests.fuzz.damage import damaged, zipped
from tests.fuzz.samples import Case

_PACKAGE = Path(corefkit.__file__).parent


class Hang(BaseException):
    """Not an Exception, so that no reader catches it."""


class Trial(NamedTuple):
    case: Case
    is_named: bool  # or the format is told from the content
    skip_invalid: bool
    to: str

    @classmethod
    def drawn(cls, samples, seed, number):
        """The formats take turns. A seed and a number always give the same trial."""
        random = Random(f"{seed} {number}")
        case = random.choice(list(samples.values())[number % len(samples)])
        files = dict(case.files)
        for name in random.choices(list(files), k=random.choice([1, 1, 2, 3, 6])):
            files[name] = damaged(files[name], random)
        if random.random() < 0.1:
            files = {"a.zip": zipped(files, random)}
        choices = random.random() < 0.8, random.random() < 0.3, random.choice(list(WRITTEN))
        return cls(case._replace(files=files), *choices)

    def lay_out(self, folder):
        for name, data in self.case.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return folder / next(iter(self.case.files))

    def command(self, path, out):
        words = ["corefkit", "convert", str(path), str(out), "--to", self.to, "--force"]
        words += ["--from", self.case.format] * self.is_named
        words += [f"--reader={key}={value}" for key, value in self.case.reader.items()]
        return shlex.join(words + ["--skip-invalid"] * self.skip_invalid)

    def fault(self, folder, seconds):
        """What went wrong and where. None for a result, or an error worded for the user."""
        path, format = self.lay_out(folder), self.case.format if self.is_named else None
        try:
            with (
                _limited(seconds),
                suppress(corefkit.CorefkitError),
                warnings.catch_warnings(action="ignore"),
            ):
                documents = corefkit.read(
                    path, format=format, reader=self.case.reader, skip_invalid=self.skip_invalid
                )
                corefkit.write(documents, folder / "out", format=self.to)
        except (Exception, Hang) as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [each for each in frames if _PACKAGE in Path(each.filename).parents][-1]
            place = f"{Path(last.filename).relative_to(_PACKAGE.parent)}, in {last.name}"
            return f"{type(error).__name__} in {place}", f"line {last.lineno}: {error!s:.200}"
        return None


@contextmanager
def _limited(seconds):
    """Of the processor's time, so that a busy machine is not taken for a hang."""

    def stop(*_):
        raise Hang(f"over {seconds} s")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)
