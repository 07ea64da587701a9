import shlex
from pathlib import Path

import click

from corefkit.cli import flags, terminal
from corefkit.models import SavedModel, check_place


@click.command()
@click.argument("model")
@flags.options
@click.option("--out", type=click.Path(path_type=Path), required=True, metavar="DIR")
@flags.force
def export(model: str, options: dict[str, str], out: Path, force: bool) -> None:
    """Write a model that needs no network.

    MODEL is a ready model's name, or a folder that "corefkit train" wrote. A ranker is written
    compiled, with its encoder, and then predicts on a CPU without torch.
    """
    saved = SavedModel.read(model).adjusted(options)
    check_place(out, saved.card.run, force=force)
    saved.load("cpu").export(out, force=force)
    if annotator := saved.card.annotator:
        terminal.say(f"The models of {annotator}, whose parses it takes, are not included.")
    terminal.say(f"Next: corefkit predict --model {shlex.quote(str(out))} TEXT_FILE")
