"""Whether a folder holds a model, and whether one may be saved there."""

from pathlib import Path

from corefkit._util import check_not_input, check_writable
from corefkit.errors import CorefkitError, some
from corefkit.models.card import FILE_NAME, read_card


def holds_run(folder: Path, run: str, *, finished: bool = True) -> bool:
    try:
        card = read_card(folder)
    except (CorefkitError, OSError):
        return False
    is_whole = all((folder / name).exists() for name in card.files)
    return card.run == run and is_whole and not (finished and card.fault)


def check_place(folder: Path, run: str, *, force: bool) -> None:
    """Fail unless this run's model may be saved there. Force replaces only another model."""
    check_writable(folder)
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    check_not_input(folder)
    try:
        own = {FILE_NAME, ".DS_Store", *read_card(folder).files}
    except CorefkitError:
        raise CorefkitError(
            f"{folder} exists and is not a model.\nChoose a new or empty folder."
        ) from None
    if others := sorted(path.name for path in folder.iterdir() if path.name not in own):
        raise CorefkitError(
            f"{folder} holds files that are not its model's: {some(others)}.\n"
            "Move them, or choose a new folder."
        )
    if not force and not holds_run(folder, run, finished=False):
        raise CorefkitError(f"{folder} holds another model.\nChoose a new folder, or pass --force.")
