"""Getting a pretrained encoder from its hub or a folder."""

import hashlib
import logging
import os
import textwrap
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub
import transformers
from huggingface_hub.errors import LocalEntryNotFoundError
from huggingface_hub.utils.tqdm import (
    are_progress_bars_disabled,
    disable_progress_bars,
    enable_progress_bars,
)

from corefkit._util.files import digest
from corefkit._util.progress import is_watched, note
from corefkit.errors import CorefkitError

_WEIGHTS = (".safetensors", ".bin")
_SETTINGS = threading.RLock()


def pin(name: str) -> tuple[str, str]:
    """The encoder's lasting name and revision: a hub's commit, or a hash of a folder's files."""
    with _explained(name), _quiet():
        if not Path(name).is_dir():
            config = huggingface_hub.try_to_load_from_cache(name, "config.json")
            if not isinstance(config, str):
                config = huggingface_hub.hf_hub_download(name, "config.json")
            return name, Path(config).parent.name
        files = sorted(path for path in Path(name).iterdir() if path.suffix in (*_WEIGHTS, ".json"))
        return os.fspath(Path(name).resolve()), digest([_file_hash(path) for path in files])


def depth(name: str, revision: str) -> int:
    with _explained(name), _quiet():
        config = transformers.AutoConfig.from_pretrained(
            name, revision=revision, local_files_only=True, trust_remote_code=False
        )
        return int(config.num_hidden_layers)


def load(name: str, revision: str, layers: int | None = None) -> tuple[Any, Any]:
    """The tokeniser, and the network up to `layers`. They are downloaded only if they must be."""
    with _explained(name):
        try:
            return _load(name, revision, layers, download=False)
        except (OSError, ValueError):
            if Path(name).is_absolute():
                raise
        note(f"Downloading the encoder {name}. This happens once.")
        return _load(name, revision, layers, download=True)


def _load(name: str, revision: str, layers: int | None, *, download: bool) -> tuple[Any, Any]:
    where: dict[str, Any] = {
        "revision": revision,
        "local_files_only": not download,
        "trust_remote_code": False,
    }
    with _quiet(download_bars=download and is_watched()):
        config = transformers.AutoConfig.from_pretrained(name, **where)
        if layers and layers < config.num_hidden_layers:
            config.num_hidden_layers = layers
        network = transformers.AutoModel.from_pretrained(
            name, config=config, dtype="float32", **where
        )
        tokeniser = transformers.AutoTokenizer.from_pretrained(name, **where)
    # Without its files, a tokeniser loads all the same, knowing only its special tokens.
    if len(tokeniser) <= len(tokeniser.all_special_ids):
        raise OSError("its tokeniser's files are missing")
    return tokeniser, network


@contextmanager
def _quiet(*, download_bars: bool = False) -> Iterator[None]:
    """Both libraries are talkative, and only their global settings stop them. All are put back."""
    loggers = [logging.getLogger(name) for name in ("transformers", "huggingface_hub")]
    with _SETTINGS:
        levels = [logger.level for logger in loggers]
        had_bars, had_hub_bars = (
            transformers.logging.is_progress_bar_enabled(),
            not are_progress_bars_disabled(),
        )
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        _set_bars(own=False, hub=download_bars and had_hub_bars)
        try:
            yield
        finally:
            _set_bars(own=had_bars, hub=had_hub_bars)
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


def _set_bars(*, own: bool, hub: bool) -> None:
    with warnings.catch_warnings(action="ignore"):  # that the environment has decided already
        if own:
            transformers.logging.enable_progress_bar()
        else:
            transformers.logging.disable_progress_bar()
        (enable_progress_bars if hub else disable_progress_bars)()


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub, its HTTP client and each loader have kinds of their own
        raise CorefkitError(f'cannot get the encoder "{name}": {_fault(name, error)}') from error


def _fault(name: str, error: Exception) -> str:
    """The cause, and the fix."""
    if (Path(name).is_absolute() or name.startswith(".")) and not Path(name).exists():
        return "there is no such folder.\nSay where it is now, with --set encoder=FOLDER."
    copy = "or give a local copy with --set encoder=FOLDER"
    if any(isinstance(each, LocalEntryNotFoundError) for each in (error, error.__cause__)):
        return (
            "it is not on this machine, and could not be downloaded.\n"
            f"Connect to huggingface.co once, {copy}. To prepare a ready model for work offline, "
            'run "corefkit data fetch MODEL" while connected.'
        )
    cause = textwrap.shorten(str(error).partition("\n")[0], 200).rstrip(".") or type(error).__name__
    return f"{cause}.\nCheck its name and your connection to huggingface.co, {copy}."


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
