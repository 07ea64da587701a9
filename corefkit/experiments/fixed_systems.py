"""Systems that `bench` scores but does not train: a saved model, rules, or anyone's output."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from corefkit import corpora
from corefkit._util import code_digest, digest
from corefkit.backends.protocol import device_of, fingerprint
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, some
from corefkit.formats import ReadOptions
from corefkit.given import Given
from corefkit.models import SavedModel


class FixedSystem(NamedTuple):
    name: str
    variant: str
    given: Given
    seed: int
    run: str  # a hash of what determines its answers
    trained_on: str  # empty if that is not known
    model: SavedModel | None = None
    response: Sequence[Document] = ()

    @classmethod
    def of_model(cls, model: SavedModel, variant: str) -> "FixedSystem":
        card = model.card
        corpora = "+".join(dict.fromkeys(str(each["name"]) for each in card.training_data.corpora))
        return cls(
            card.backend, variant, Given.parse(card.given), card.seed, model.key, corpora, model
        )

    @classmethod
    def of_response(
        cls, path: str, given: Given, test: Sequence[Document], reading: ReadOptions
    ) -> "FixedSystem":
        """Read a system's answers to the `test` documents. `given` is taken on trust."""
        answers = {d.name: d for d in corpora.read(path, reading._replace(response=True))}
        # As in `score`, a first part is the same with or without the `_0` that some tools add.
        answers = {f"{name}_0": each for name, each in answers.items()} | answers
        answers = {name.removesuffix("_0"): each for name, each in answers.items()} | answers
        if lacking := [document.name for document in test if document.name not in answers]:
            raise CorefkitError(
                f"{path} lacks {counted(len(lacking), 'document')} to be scored: {some(lacking)}.\n"
                "Give an answer to each, under the name that it has in the corpus."
            )
        response = [answers[document.name] for document in test]
        run = digest([code_digest(None), path, given, fingerprint(response)])
        return cls(path, "default", given, 0, run, "", response=response)

    @property
    def secrets(self) -> Mapping[str, Any]:
        return self.model.secrets if self.model else {}

    def device(self, asked: str) -> str:
        """Name the device that it would run on here. A response has none."""
        if not (model := self.model):
            return ""
        return device_of(model.backend.build(model.options, model.card.task, asked))
