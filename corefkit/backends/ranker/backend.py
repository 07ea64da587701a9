"""`cluster-rank` as a back-end. It joins the rooms beside it, and leaves the work to them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from corefkit.backends.protocol import Description, StoppedShortError, Task
from corefkit.backends.ranker.network import Encoder, EncoderSpec, check_vectors, choose_device
from corefkit.backends.ranker.options import RankerOptions
from corefkit.backends.ranker.predictor import Ranker
from corefkit.backends.ranker.saved_ranker import SavedRanker
from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.given import Prediction
from corefkit.scoring import Scores


class ClusterRanker:
    ranker: Ranker  # once it is loaded or trained

    def __init__(self, options: RankerOptions, task: Task, device: str) -> None:
        self.options, self.device = options, device
        self.task = task if options.singletons else task._replace(singletons="drop")
        self._saved: SavedRanker | None = None

    @cached_property
    def encoder(self) -> Encoder:
        self.device = choose_device(self.device)
        if self._saved:
            return self._saved.load_encoder(self.options, self.device)
        spec = EncoderSpec.of(self.options, "" if self.task.languages else self.task.language)
        return Encoder(spec, self.options.precision, self.device)

    def prepare(self) -> None:
        if self.options.word_vectors and not self._saved:
            check_vectors(Path(self.options.word_vectors))
        _ = self.encoder

    def continue_from(self, folder: Path, state: Mapping[str, Any]) -> None:
        self._saved = SavedRanker.read(folder, state)

    def load(self, folder: Path, state: Mapping[str, Any]) -> None:
        self._saved = saved = SavedRanker.read(folder, state)
        self.ranker = Ranker.new(
            self.encoder, saved.labels, saved.vocabulary, self.options, self.task
        )._replace(calibration=saved.calibration)
        try:
            self.ranker.head.load_state_dict(saved.head)
        except RuntimeError as error:
            raise ValueError("its weights do not fit its options") from error

    def fit(self, train: Sequence[Document], dev: Sequence[Document]) -> Scores:
        from corefkit.backends.ranker.training import fitting, loop

        try:
            fitted = fitting.fit(self.encoder, self._saved, train, dev, self.options, self.task)
        except (MemoryError, RuntimeError) as error:
            raise CorefkitError(loop.fault_of(error, "outside the epochs")) from error
        self.ranker, self._saved, self.encoder = fitted.ranker, fitted.saved, fitted.ranker.encoder
        if fitted.fault:
            raise StoppedShortError(fitted.fault, fitted.scores)
        return fitted.scores

    def predict(self, documents: Iterable[Document], explain: bool = False) -> Iterator[Prediction]:
        return self.ranker.predict(documents, explain=explain)

    def save(self, folder: Path) -> dict[str, Any]:
        assert self._saved
        # Since it was loaded, the user may have pointed it at another copy of its encoder.
        saved = self._saved._replace(spec=self.encoder.spec, encoder_option=self.options.encoder)
        return saved._replace(probe=self.encoder.probe()).write(folder)

    def describe(self) -> Description:
        curve = tuple(epoch.dev_conll for epoch in self._saved.history) if self._saved else ()
        first = None if self.task.languages else self.ranker.head.labels.schemes[0]
        return Description(self.ranker.scheme or first, self.task.singletons, curve)

    def in_scheme(self, scheme: str) -> Self:
        other = copy(self)
        if not self.options.scheme and scheme in self.ranker.head.labels.schemes:
            other.ranker = self.ranker._replace(scheme=scheme)
        return other
