"""`cluster-rank` as a back-end. It joins the rooms beside it, and leaves the work to them.

Whatever needs torch is imported where it is used, since a compiled model does without.
"""

import ctypes
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from corefkit._util import Packed, note, packed, unpack
from corefkit.backends.protocol import Description, StoppedShortError, Task
from corefkit.backends.ranker.compiled import manifest, store
from corefkit.backends.ranker.compiled.runtime import CompiledHead
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.predictor import CompiledRanker, Ranker
from corefkit.backends.ranker.state import WEIGHTS, WORDS, State
from corefkit.document import Document
from corefkit.errors import CorefkitError, reason
from corefkit.given import Prediction
from corefkit.scoring import Scores

if TYPE_CHECKING:
    from corefkit.backends.ranker.network import Encoder
    from corefkit.backends.ranker.saved_ranker import SavedRanker


class _NotCompiledError(Exception):
    pass


class ClusterRanker:
    ranker: Ranker  # once it is loaded or trained

    def __init__(self, options: RankerOptions, task: Task, device: str) -> None:
        self.options, self.device = options, device
        self.task = task if options.singletons else task._replace(singletons="drop")
        self._stored: tuple[Packed, State] | None = None

    @cached_property
    def _saved(self) -> "SavedRanker | None":
        if not find_spec("torch"):
            raise CorefkitError(
                "this needs torch, which is not installed.\nInstall it, or use a model as "
                '"corefkit export" wrote it: whole, and with its precision, window and encoder.'
            )
        from corefkit.backends.ranker.saved_ranker import SavedRanker

        return SavedRanker.unpacked(*self._stored) if self._stored else None

    @cached_property
    def encoder(self) -> "Encoder":
        saved = self._saved
        from corefkit.backends.ranker.network import Encoder, choose_device, pinned_spec

        self.device = choose_device(self.device)
        if saved:
            return saved.load_encoder(self.options, self.device)
        spec = pinned_spec(self.options, "" if self.task.languages else self.task.language)
        return Encoder(spec, self.options.precision, self.device)

    def prepare(self) -> None:
        if self.options.word_vectors and not self._saved:
            from corefkit.backends.ranker.network import check_vectors

            check_vectors(Path(self.options.word_vectors))
        _ = self.encoder

    def continue_from(self, folder: Path, state: Mapping[str, Any]) -> None:
        files = packed(folder, [WORDS]) | {WEIGHTS: (folder / WEIGHTS).read_bytes()}
        self._stored = files, State.parse(state)

    def load(self, folder: Path, state: Mapping[str, Any]) -> None:
        self.continue_from(folder, state)
        assert self._stored
        if not _beyond_compiling(self.options) and (found := self._compiled(folder)):
            self.device, ranker = "cpu", CompiledRanker.new(found.encoder, found.head, self.task)
            self.ranker = ranker._replace(calibration=self._stored[1].calibration)
        else:
            assert self._saved
            self.ranker = self._saved.ranker(self.encoder, self.options, self.task)

    def _compiled(self, model: Path) -> store.Compiled | None:
        assert self._stored
        (files, state), options = self._stored, self.options
        if self.device not in ("auto", "cpu"):
            return None
        source = store.source_of(files, options)
        exported = store.opened(model / manifest.FOLDER, source, state, options)
        if exported or (self.device == "auto" and _has_gpu()):
            return exported
        try:
            return store.cached(source, state, options, self._compile)
        except _NotCompiledError as error:
            note(f"The model runs uncompiled, since {error}. --set compile=false skips the try.")
            return None

    def _compile(self, folder: Path) -> None:
        assert self._stored
        assert self._saved
        from corefkit.backends.ranker.compiling.compiler import compile_into
        from corefkit.backends.ranker.network import Head

        encoder = self._saved.load_encoder(replace(self.options, precision="float32"), "cpu")
        if not self._saved.is_trained_on(encoder):  # so that every run gets the warning
            raise _NotCompiledError("its encoder has changed")
        head = self._saved.ranker(encoder, self.options, self.task).head
        assert isinstance(head, Head)
        note("Compiling the model. This happens once, and later runs start quickly.")
        try:
            compile_into(folder, store.source_of(self._stored[0], self.options), encoder, head)
        except Exception as error:  # the exporter and the runtime have many kinds
            raise _NotCompiledError(f"compiling failed ({reason(error)[:200]})") from error

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        from corefkit.backends.ranker.training import fitting, loop

        try:
            fitted = fitting.fit(self.encoder, self._saved, train, dev, self.options, self.task)
        except (MemoryError, RuntimeError) as error:
            raise CorefkitError(loop.fault_of(error, "outside the epochs")) from error
        self.ranker, self._saved, self.encoder = fitted.ranker, fitted.saved, fitted.encoder
        self._stored = fitted.saved._replace(encoder_option=self.options.encoder).packed()
        if fitted.fault:
            raise StoppedShortError(fitted.fault, fitted.scores)
        return fitted.scores

    def predict(self, documents: Iterable[Document], explain: bool = False) -> Iterator[Prediction]:
        return self.ranker.predict(documents, explain=explain)

    def save(self, folder: Path) -> dict[str, Any]:
        assert self._stored
        files, state = self._stored
        unpack(files, folder)
        # Since it was loaded, the user may have pointed it at another copy of its encoder.
        moved = {"encoder": self.ranker.encoder.spec, "encoder_option": self.options.encoder}
        return state._replace(**moved).stored()  # type: ignore[arg-type]

    def export(self, folder: Path) -> None:
        if option := _beyond_compiling(self.options):
            raise CorefkitError(
                f"a ranker cannot be compiled with this value of the option {option}.\n"
                "Copy its folder and its encoder instead."
            )
        store.write_requirements(folder)
        if isinstance(head := self.ranker.head, CompiledHead) and head.folder.exists():
            shutil.copytree(head.folder, folder / manifest.FOLDER)
            return
        (folder / manifest.FOLDER).mkdir()
        try:
            self._compile(folder / manifest.FOLDER)
        except _NotCompiledError as error:
            raise CorefkitError(
                f"{error}.\nCopy the model's folder and its encoder instead."
            ) from None

    def describe(self) -> Description:
        curve = tuple(each.dev_conll for each in self._stored[1].history) if self._stored else ()
        first = None if self.task.languages else self.ranker.head.labels.schemes[0]
        return Description(self.ranker.scheme or first, self.task.singletons, curve)

    def in_scheme(self, scheme: str) -> Self:
        other = copy(self)
        if not self.options.scheme and scheme in self.ranker.head.labels.schemes:
            other.ranker = self.ranker._replace(scheme=scheme)
        return other


def _beyond_compiling(options: RankerOptions) -> str | None:
    """The first option that only torch can follow."""
    hindrances = {
        "compile": not options.compile,
        "precision": options.precision in ("bfloat16", "float16"),
        "characters": options.characters,
        "word_vectors": bool(options.word_vectors),
        "lstm_reads": options.lstm_reads == "sentences",
    }
    return next((name for name, hinders in hindrances.items() if hinders), None)


def _has_gpu() -> bool:
    """torch is asked only where there is a driver for one."""
    has_driver = sys.platform == "darwin" or Path("/dev/kfd").exists()
    with suppress(OSError):
        has_driver |= bool(ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"))
    if not (has_driver and find_spec("torch")):
        return False
    from corefkit.backends.ranker.network import choose_device

    return choose_device("auto") != "cpu"
