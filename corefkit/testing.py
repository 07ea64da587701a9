"""`check_backend`: the checks that corefkit's own back-ends pass, for anyone's."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from corefkit import api
from corefkit.backends.options import marked
from corefkit.backends.registry import UNDER_TEST, Backend, find_backend
from corefkit.document import Document, Entity, Mention, Span
from corefkit.models import TrainedModel

__all__ = ["check_backend"]


def check_backend(
    backend: str | type,
    options: Mapping[str, object] | None = None,
    *,
    given: Iterable[str] = ("text", "mentions"),
) -> None:
    """Run a back-end on the sample, and raise an AssertionError that lists what it does wrong.

    `backend` is its name or its class. Choose `options` under which it is quick. Each item of
    `given` is one way of running it, as `--given` takes it.
    """
    found = find_backend(backend) if isinstance(backend, str) else Backend("under-test", backend)
    UNDER_TEST[found.name] = found
    try:
        ways = [given] if isinstance(given, str) else given
        faults = [f"given {way}, {f}" for way in ways for f in _faults(found, options or {}, way)]
    finally:
        del UNDER_TEST[found.name]
    if faults:
        raise AssertionError("\n".join(faults))


def _faults(backend: Backend, options: Mapping[str, object], given: str) -> Iterator[str]:
    train, dev, test = (api.read(f"sample:{split}") for split in ("train", "dev", "test"))
    dev = dev[:3]
    odd = [
        Document("empty", ()),
        Document("one", ("She",), entities=(Entity([Mention.over(0, 1)]),)),
    ]

    def made() -> TrainedModel:
        if not backend.trains:
            return api.load(backend.name, given=given, options=options, device="cpu")
        return api.train(
            backend.name, [*train, *odd], dev=dev, given=given, options=options, device="cpu"
        )

    answers = (model := made()).predict(test)
    if model.predict(test[::-1])[::-1] != answers or model.predict(test[3]) != answers[3:4]:
        yield "a document's prediction depends on the others that it comes with."
    if model.predict(test, explain=True) != answers:
        yield "explain=True changes its predictions."
    if made().predict(test) != answers:
        yield "the same seed gives other predictions."
    on_dev = api.score(dev, model.predict(dev), singletons=model._card.singletons).conll
    if model.dev_scores.get("conll", on_dev) != on_dev:
        yield "fit returns other scores than its predictions get on dev."
    awkward = Mention.over(0, 40), Mention((Span(0, 1), Span(39, 40))), Mention.over(41, 42)
    odd.append(Document("long", ("it",) * 42, entities=(Entity(awkward),)))
    for key, answer in zip([*odd, *test], [*model.predict(odd), *answers], strict=True):
        if model.given and not {m.spans for m in answer.markables} <= {
            m.spans for m in key.markables
        }:
            yield f'it answers with a mention that it was not given, in "{key.name}".'
            break
    secrets = marked(backend.parse(options), "secret")
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder)
        if api.load(folder, options=secrets, device="cpu").predict(test) != answers:
            yield "it predicts otherwise once it is saved and loaded."
        for path in filter(Path.is_file, Path(folder).rglob("*")):
            if any(
                os.fsencode(str(each)) in path.read_bytes() for each in secrets.values() if each
            ):
                yield f"it writes a secret option in {path.name}."
            if path.suffix in (".pkl", ".pickle", ".joblib", ".pt", ".pth"):
                yield f"{path.name} is a pickle, and opening one can run code."
