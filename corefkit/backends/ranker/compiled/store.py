"""Where compiled rankers are kept: in an exported model's folder, or else in the cache."""

import hashlib
import platform
import re
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import onnxruntime

from corefkit._util import Packed, check_writable, digest, file_digest, note, staged, stamp
from corefkit._util.locations import compiled_cache
from corefkit.backends.ranker.compiled.manifest import Manifest, read_manifest
from corefkit.backends.ranker.compiled.runtime import CompiledEncoder, CompiledHead
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.state import WEIGHTS, State
from corefkit.errors import CorefkitError

_NOT_FOR_PREDICTING = ("onnx", "onnxscript", "peft", "torch", "transformers")
_UNUSED_SECONDS = 30 * 24 * 3600  # after which one is deleted, when another is made


class Compiled(NamedTuple):
    encoder: CompiledEncoder
    head: CompiledHead


def source_of(files: Packed, options: RankerOptions) -> str:
    """A hash of what the graphs are made from. Other options can be changed without compiling."""
    weights = hashlib.sha256(files[WEIGHTS]).hexdigest()
    return digest([weights, options.encoder, options.window, options.precision or "int8"])


def opened(folder: Path, source: str, state: State, options: RankerOptions) -> Compiled | None:
    """None if it is missing or damaged, or was made from anything else."""
    with suppress(OSError, ValueError, CorefkitError):
        if (manifest := read_manifest(folder)).source == source:
            return _loaded(folder, manifest, state, options)
    return None


def _loaded(folder: Path, manifest: Manifest, state: State, options: RankerOptions) -> Compiled:
    encoder = CompiledEncoder(folder, manifest, options)
    return Compiled(encoder, CompiledHead(folder, state.labels, options))


def cached(
    source: str, state: State, options: RankerOptions, make: Callable[[Path], None]
) -> Compiled | None:
    """`make` fills a folder, if no other process has. None if there is nowhere to write."""
    code = list(map(file_digest, sorted(Path(__file__).parents[1].rglob("*.py"))))
    is_moved = options.encoder != state.encoder_option
    local = Path((is_moved and options.encoder) or state.encoder.name)  # if it is a folder
    # Its integers are the same on every processor of one architecture.
    runtime = [onnxruntime.__version__, platform.machine(), code]
    folder = compiled_cache() / digest([source, state.encoder.revision, stamp(local), runtime])
    if found := opened(folder, source, state, options):
        with suppress(OSError):
            folder.touch()
        return found
    from filelock import FileLock

    try:
        check_writable(folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.parent / "lock").acquire()
    except (OSError, CorefkitError):
        note(f"The model runs uncompiled, since nothing can be written in {folder.parent}.")
        return None
    with lock:
        if found := opened(folder, source, state, options):
            return found
        _delete_unused()
        with staged(folder) as draft:
            draft.mkdir(exist_ok=True)
            make(draft)
        return _loaded(folder, read_manifest(folder), state, options)


def write_requirements(folder: Path) -> None:
    """For pip: the packages that an exported model needs."""
    from importlib.metadata import requires

    needed = [
        line for line in requires("corefkit") or ()
        if ";" not in line and re.split(r"[^\w-]", line)[0] not in _NOT_FOR_PREDICTING
    ]  # fmt: skip
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in needed))


def _delete_unused() -> None:
    """With the lock held, so a draft is one whose process was killed."""
    for folder in filter(Path.is_dir, compiled_cache().iterdir()):
        if folder.name.startswith(".") or time.time() - folder.stat().st_mtime > _UNUSED_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
