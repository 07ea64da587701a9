"""Feed damaged files to every reader, and what they read to the writers.

Each kind of traceback or hang is reported once, with a command that reproduces it. The exit status
is 1 if there was any. It needs Linux or macOS.
"""

import faulthandler
import itertools
import resource
import shutil
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import mkdtemp

import click

from corefkit.errors import counted
from corefkit.formats import FORMATS
from corefkit.text.tokeniser import tokenise
from tests.fuzz.samples import samples
from tests.fuzz.trial import Trial

_MEMORY = 4 * 2**30  # bytes, beyond which a runaway reader gets a MemoryError


@click.command(help=__doc__)
@click.option("--minutes", default=1.0, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--format", multiple=True, type=click.Choice(list(FORMATS)), help="Only these.")
@click.option("--hang", default=10.0, show_default=True, help="Processor seconds for one input.")
def main(minutes, seed, format, hang):
    chosen = {name: cases for name, cases in samples().items() if name in (format or FORMATS)}
    tokenise("Loading this is no hang.", "fr")
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    home, faults = Path(mkdtemp(prefix="corefkit-fuzz-")), Counter()
    click.echo(f"Inputs are kept in {home}. If the run is cut short, the newest is the cause.")
    end = time.monotonic() + 60 * minutes
    for number in itertools.count():
        trial, folder = Trial.drawn(chosen, seed, number), home / str(number)
        # A loop inside a library's compiled code hears no signal.
        faulthandler.dump_traceback_later(30 * hang, exit=True)
        if fault := trial.fault(folder, hang):
            faults[fault[0]] += 1
        if fault and faults[fault[0]] == 1:
            click.echo(
                f"{', '.join(fault)}\n  {trial.command(trial.lay_out(folder), folder / 'out')}"
            )
        else:
            shutil.rmtree(folder)
        if time.monotonic() > end:
            break
    faulthandler.cancel_dump_traceback_later()
    click.echo(
        f"{counted(number + 1, 'input')} in {counted(len(chosen), 'format')}, with seed {seed}: "
        f"{counted(faults.total(), 'fault')} of {counted(len(faults), 'kind')}."
    )
    if faults:
        sys.exit(1)
    home.rmdir()


if __name__ == "__main__":
    main()
