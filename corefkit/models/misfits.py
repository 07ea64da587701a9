"""Noticing input that is not what a model was made for."""

from collections.abc import Iterable, Iterator, Sequence

from corefkit.document import Document
from corefkit.errors import CorefkitError, some, warn
from corefkit.given import Given, missing_layers
from corefkit.languages import base_language, language_name, other_language
from corefkit.models import ready
from corefkit.models.card import Card


def warning_of_languages(documents: Iterable[Document], own: Sequence[str]) -> Iterator[Document]:
    """`own` are the model's languages, the commonest first."""
    met = set(own)
    for document in documents:
        if own and (language := _language(document, own)) not in met:
            met.add(language)
            verb = "is" if language == base_language(document.language or "") else "seems to be"
            names = ", ".join(map(language_name, own))
            better = ready.for_language(language)
            advice = "" if better == "multi" and own[1:] else f' Use the model "{better}".'
            warn(
                f'"{document.name}" {verb} in {language_name(language)}, but the model is for '
                f"{names}.{advice}"
            )
        yield document


def _language(document: Document, own: Sequence[str]) -> str:
    """Raw text is labelled with a model's only language, so that label may be wrong."""
    stated = base_language(document.language or own[0])
    is_doubtful = stated in own and not (document.language and len(own) > 1)
    return (is_doubtful and other_language(document.tokens, stated)) or stated


def checked(documents: Iterable[Document], card: Card) -> Iterator[Document]:
    """The documents. After the last, an error if none has a gold layer that the model needs."""
    missing, unmarked, empty = Given.parse(card.given), [], []
    for document in warning_of_languages(documents, card.all_languages):
        missing = missing_layers([document], missing)
        if not document.tokens:
            empty.append(document.name)
        elif "mentions" in card.given and not document.markables:
            unmarked.append(document.name)
        yield document
    if missing.layers:
        raise CorefkitError(
            f"this model takes {missing} from its input, which has none.\n"
            "Give it annotated documents, or train a model from text."
        )
    if empty:
        warn(f"these documents have no text: {some(empty)}.")
    if unmarked:
        warn(f"this model takes mentions from its input, and these have none: {some(unmarked)}.")
