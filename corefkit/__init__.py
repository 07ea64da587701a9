"""Coreference resolution: which words in a text refer to the same thing.

Only the names listed here are public. They are imported on first use.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from corefkit._version import __version__

if TYPE_CHECKING:
    from corefkit.api.comparing import bench, score
    from corefkit.api.documents import mentions, read, show, write
    from corefkit.api.predicting import chunks, edits, load, predict_files, resolve
    from corefkit.api.training import train
    from corefkit.backends.options import option
    from corefkit.books.book import Book, characters
    from corefkit.books.cast import Character
    from corefkit.document import (
        Attributes,
        Bridge,
        Document,
        Entity,
        Mention,
        Span,
        SplitAntecedent,
    )
    from corefkit.errors import CorefkitError, CorefkitWarning, FormatError
    from corefkit.given import Prediction
    from corefkit.models.choice import ModelChoice
    from corefkit.models.trained import TrainedModel
    from corefkit.rewriting import Chunk
    from corefkit.scoring import Scores

__all__ = [
    "Attributes",
    "Book",
    "Bridge",
    "Character",
    "Chunk",
    "CorefkitError",
    "CorefkitWarning",
    "Document",
    "Entity",
    "FormatError",
    "Mention",
    "ModelChoice",
    "Prediction",
    "Scores",
    "Span",
    "SplitAntecedent",
    "TrainedModel",
    "__version__",
    "bench",
    "characters",
    "chunks",
    "edits",
    "load",
    "mentions",
    "option",
    "predict_files",
    "read",
    "resolve",
    "score",
    "show",
    "train",
    "write",
]

# Lightest first. The first that has a name gives it.
_HOMES = (
    "corefkit.errors",
    "corefkit.document",
    "corefkit.given",
    "corefkit.backends.options",
    "corefkit.api",
    "corefkit.models",
    "corefkit.rewriting",
    "corefkit.scoring",
    "corefkit.books.book",
)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'corefkit' has no attribute {name!r}")
    found = (getattr(home, name) for home in map(import_module, _HOMES) if hasattr(home, name))
    return next(each for each in found if not isinstance(each, ModuleType))  # document.mentions


def __dir__() -> list[str]:
    return __all__
