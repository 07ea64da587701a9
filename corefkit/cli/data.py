import json
from pathlib import Path

import click

from corefkit import api, corpora
from corefkit._util.locations import checkpoint_folder, compiled_cache, data_folder, feature_cache
from corefkit.cli import flags, terminal
from corefkit.corpora import Corpus
from corefkit.errors import counted, unknown
from corefkit.formats import ReadOptions
from corefkit.models import ready

_HISTOGRAMS = {
    "chain_lengths": ("Mentions in the chain", "Entities"),
    "sentence_distances": ("Sentences back to the antecedent", "Mentions"),
    "mention_distances": ("Mentions back to the antecedent", "Mentions"),
}


@click.group()
def data() -> None:
    """List, fetch, add and describe corpora, prepare to work offline, and clear caches."""


@data.command("list")
def list_corpora() -> None:
    """Show the corpora that can be used by name."""
    rows = [
        [
            corpus.name,
            corpus.reading.language or "",
            _status(corpus),
            corpus.description,
            corpus.licence or "",
        ]
        for corpus in map(corpora.find, corpora.names())
    ]
    terminal.show_table(["Name", "Language", "Status", "Content", "Licence"], rows, text_columns=5)
    terminal.say(f"\nCorpora are kept in {data_folder()}. Set COREFKIT_DATA to use another folder.")
    terminal.say(f'"corefkit data fetch" also takes a ready model: {", ".join(ready.MODELS)}.')


def _status(corpus: Corpus) -> str:
    if corpora.location(corpus).exists():
        return "ready"
    if corpus.obtain and not corpus.folder:
        return "add your copy"
    return "moved" if corpus.folder else f"fetch ({corpus.megabytes} MB)"


@data.command()
@click.argument("name")
def fetch(name: str) -> None:
    """Download a corpus, or the encoder of a ready model. If interrupted, run it again to go on."""
    if name in ready.MODELS:
        api.load(ready.HOME / name, device="cpu")
        terminal.say(
            f"The model {name} now works offline.\nNext: corefkit predict --model {name} TEXT_FILE"
        )
        return
    if name not in corpora.names():
        raise unknown("corpus or ready model", name, [*corpora.names(), *ready.MODELS])
    corpus = corpora.find(name)
    folder = corpora.fetch(corpus)
    terminal.say(f"{name} is in {folder}.\nCredit: {corpus.credit}.\nLicence: {corpus.licence}.")
    terminal.say(_next_step(name))


@data.command()
@click.argument("name")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--force", is_flag=True, help="Replace an earlier registration of NAME.")
@flags.reading
def add(name: str, path: Path, force: bool, reading: ReadOptions) -> None:
    """Give a name to your own corpus, or point at your copy of a known one.

    Nothing is copied. Files are for training, unless their name or their folder's ends in dev
    or test. Each treebank of a CorefUD release also gets a name, such as NAME-en_gum.
    """
    added = corpora.add(name, path, reading, force=force)
    for each, sizes in added.items():
        splits = f"{sizes['train']:,} training, {sizes['dev']:,} dev and {sizes['test']:,} test"
        terminal.say(f"Added {each}: {splits} documents.")
    terminal.say(_next_step(next(iter(added))))


@data.command()
@click.argument("corpus")
@click.option("--json", "as_json", is_flag=True, help="One JSON object.")
@flags.reading
def stats(corpus: str, as_json: bool, reading: ReadOptions) -> None:
    """Count what is in a file, a folder, a zip, or NAME[:SPLIT]."""
    counts = corpora.statistics(corpora.read(corpus, reading))
    if as_json:
        click.echo(json.dumps(counts))
        return
    totals = {name: value for name, value in counts.items() if name not in _HISTOGRAMS}
    terminal.show_table(
        [corpus, "Count"], [[_title(name), _figure(v)] for name, v in totals.items()]
    )
    for name, header in _HISTOGRAMS.items():
        if whole := sum(counts[name].values()):
            rows = [[label, _figure(n), _figure(n / whole)] for label, n in counts[name].items()]
            terminal.show("")
            terminal.show_table([*header, "Share"], rows)


def _title(name: str) -> str:
    return "Non-referring" if name == "non_referring" else name.replace("_", " ").capitalize()


def _figure(value: float) -> str:
    return f"{value:.1%}" if isinstance(value, float) else f"{value:,}"


@data.command()
def clean() -> None:
    """Delete cached encoder output, checkpoints and compiled models.

    Never corpora, saved models or encoders.
    """
    # Only the files that the cache writes, in case its folder has been pointed at something else.
    paths = [*feature_cache().glob("*/*.npy"), *checkpoint_folder().glob("*.safetensors")]
    paths += [
        path for each in compiled_cache().glob("*/effects.npz") for path in each.parent.iterdir()
    ]
    size = sum(path.stat().st_size for path in paths)
    for path in paths:
        path.unlink(missing_ok=True)
    files = counted(len(paths), "cached file")
    terminal.say(f"Deleted {files} ({size >> 20:,} MB) from {feature_cache().parent}.")


def _next_step(name: str) -> str:
    model = " --model en" if corpora.find(name).evaluation_only else ""
    return f"Next: corefkit bench --corpus {name}{model}"
