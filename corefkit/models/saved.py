"""A model that is ready to be loaded, in this process or on a worker that shares no disk."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from corefkit._util import Packed, StrPath, digest, note_input, packed, packed_digest, unpacked
from corefkit.backends.options import as_typed, marked, storable
from corefkit.backends.protocol import Continuable, Predictor, Task, Trainable, prepare
from corefkit.backends.registry import Backend, backends, find_backend
from corefkit.errors import CorefkitError
from corefkit.given import Given
from corefkit.models import ready
from corefkit.models.card import FILE_NAME, Card, intact, read_card
from corefkit.models.trained import README, TrainedModel
from corefkit.text.annotator import prepare_annotator


class SavedModel(NamedTuple):
    name: Path  # as the user gave it
    card: Card
    files: Path | Packed  # its folder, or what was in that
    secrets: Mapping[str, Any] = {}  # the options that no card holds

    @classmethod
    def read(cls, model: StrPath) -> "SavedModel":
        card = read_card(folder := ready.folder(model))
        for name in _file_names(card):
            note_input(folder / name)
        return cls(Path(model), card, folder)

    @classmethod
    def untrained(
        cls, backend: Backend, options: Any, task: Task, annotator: str | None
    ) -> "SavedModel":
        card = Card.blank(backend.name, options, task, annotator)
        card = card._replace(run=digest([card.backend, card.options, task]))
        return cls(Path(backend.name), card, {}, marked(options, "secret"))

    @classmethod
    def find(
        cls,
        model: StrPath,
        options: Mapping[str, object],
        given: Given | None,
        annotator: str | None,
    ) -> "SavedModel":
        """A ready model, a folder, or a back-end that needs no training, set up as asked."""
        is_saved = Path(model).exists() or os.fspath(model) in ready.MODELS
        backend = None if is_saved else backends().get(os.fspath(model))
        if not backend or backend.trains:
            return cls.read(model).adjusted(options, given, annotator)
        task = Task((given or Given()).with_parses(annotator), "", "keep", 0)
        return cls.untrained(backend, backend.parse(options), task, annotator)

    @property
    def backend(self) -> Backend:
        return find_backend(self.card.backend)

    @property
    def options(self) -> Any:
        return self.backend.parse({**self.card.options, **self.secrets})

    @property
    def key(self) -> str:
        """A hash of all that determines its answers."""
        return digest([self.backend.code, packed_digest(self.contents()), self.card.run])

    def contents(self) -> Packed:
        if not isinstance(self.files, Path):
            return self.files
        with intact(self.name):
            return packed(self.files, _file_names(self.card))

    def portable(self) -> "SavedModel":
        return self._replace(files=self.contents())

    def adjusted(
        self,
        options: Mapping[str, object],
        given: Given | None = None,
        annotator: str | None = None,
    ) -> "SavedModel":
        """Apply the changes that can be made after training, and refuse any other."""
        card, trained = self.card, Given.parse(self.card.given)
        # Any model can skip finding mentions and zeros. None can use, or do without, another layer.
        needed = {*trained.layers}
        if given and not needed <= {*given.layers} <= needed | {"mentions", "zeros"}:
            raise CorefkitError(
                f"this model was trained with --given {trained}, and cannot take --given {given}.\n"
                "Leave --given out, or train a model with it."
            )
        card = card._replace(given=(given or trained).layers)
        if annotator and "syntax" in card.given:  # its parses stand in for a corpus's own
            card = card._replace(
                given=[n for n in card.given if n != "syntax"], annotator=annotator
            )
        chosen = self.backend.parse({**card.options, **options})
        adjustable, secrets = marked(chosen, "adjustable"), marked(chosen, "secret")
        if fixed := [key for key in options if key not in adjustable | secrets]:
            raise CorefkitError(
                f"the option {fixed[0]} is fixed once a model is trained.\n"
                f"Train with it instead. These can be set now: {', '.join(adjustable) or 'none'}."
            )
        if options.keys() - secrets or card != self.card:  # it is no longer what training gave
            run = digest([card.run, card.given, storable(chosen)])
            card = card._replace(run=run, options=storable(chosen))
        return self._replace(card=card, secrets=secrets)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Give its folder, and its state upgraded to the back-end's latest version."""
        files, versions = self.files, self.backend.state_versions
        with (
            nullcontext(files) if isinstance(files, Path) else unpacked(files) as folder,
            intact(self.name),
        ):
            yield folder, versions.upgraded(self.card.state, self.card.state_version, self.name)

    def load(self, device: str) -> TrainedModel:
        if self.card.annotator and self.card.language:
            prepare_annotator(self.card.annotator, self.card.language)
        model = self.backend.build(self.options, self.card.task, device)
        with self._opened() as (folder, state):
            readme = (folder / README).read_bytes() if (folder / README).is_file() else None
            if isinstance(model, Trainable):
                model.load(folder, state)
        if not isinstance(model, Trainable):
            prepare(model)
        return TrainedModel(model, self.card, readme)

    def continued_options(
        self, backend: Backend, values: Mapping[str, object], preset: str | None
    ) -> Any:
        """Give the options to train on from this model, whose own are then the defaults."""
        if backend.name != self.card.backend:
            raise CorefkitError(
                f"{self.name} is a {self.card.backend} model, so {backend.name} cannot continue "
                "from it.\nChoose that back-end, or leave --init out."
            )
        earlier = self.options
        inherited = {k: v for k, v in asdict(earlier).items() if k not in marked(earlier, "reset")}
        chosen = backend.parse(values, preset, inherited)
        for key, value in marked(earlier, "fix").items():
            if getattr(chosen, key) != value:
                raise CorefkitError(
                    f"{self.name} has {key}={as_typed(value)}, which cannot change as it trains "
                    "on.\nLeave that option or preset out, or leave --init out."
                )
        return chosen

    def continue_in(self, model: Predictor) -> None:
        if not isinstance(model, Continuable):
            raise CorefkitError(
                f"{self.card.backend} cannot continue from a model.\n"
                "Leave --init out, and train on both corpora together."
            )
        with self._opened() as (folder, state):
            model.continue_from(folder, state)


def _file_names(card: Card) -> list[str]:
    return [FILE_NAME, README, *(Path(name).name for name in card.files)]
