"""Systems that `bench` scores but does not train: a model's folder, or anyone's output."""

from collections.abc import Sequence
from typing import NamedTuple

from corefkit import corpora
from corefkit._util.files import digest, packed_digest
from corefkit._version import __version__
from corefkit.backends.registry import find_backend
from corefkit.document import Document
from corefkit.errors import CorefkitError, counted, some
from corefkit.formats import ReadOptions
from corefkit.given import Given
from corefkit.models.folder import Start
from corefkit.models.training import fingerprint


class FixedSystem(NamedTuple):
    name: str
    variant: str
    given: Given
    seed: int
    run: str  # a hash of what determines its answers
    trained_on: str  # empty if that is not known
    model: Start | None = None
    response: Sequence[Document] = ()

    @classmethod
    def of_model(cls, model: Start) -> "FixedSystem":
        card = model.card
        return cls(
            name=card.backend,
            variant=f"model={model.folder}",
            given=Given.parse(card.given),
            seed=card.seed,
            run=digest([__version__, packed_digest(model.files)]),
            trained_on="+".join(str(corpus["name"]) for corpus in card.training_data.corpora),
            model=model,
        )

    @classmethod
    def of_response(
        cls, path: str, given: Given, test: Sequence[Document], reading: ReadOptions
    ) -> "FixedSystem":
        """`given` is taken on trust. Its answers to other documents are left out."""
        answers = {d.name: d for d in corpora.read(path, reading._replace(response=True))}
        if lacking := [document.name for document in test if document.name not in answers]:
            raise CorefkitError(
                f"{path} lacks {counted(len(lacking), 'document')} to be scored: {some(lacking)}.\n"
                "Give an answer to each, under the name that it has in the corpus."
            )
        response = [answers[document.name] for document in test]
        run = digest([__version__, path, given, fingerprint(response)])
        return cls(path, "default", given, 0, run, "", response=response)

    def device(self, asked: str) -> str:
        """Where it would run on this machine. A response runs nowhere."""
        if not self.model:
            return ""
        backend, card = find_backend(self.name), self.model.card
        return backend.build(backend.parse(card.options), card.task, asked).device
