"""Tokens, tags and parses from Stanza, which is an extra and downloads nothing unasked."""

import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from corefkit.document import Document, Span, Word, cut_at
from corefkit.errors import CorefkitError, unknown
from corefkit.languages import base_language, guess_language, text_language

ANNOTATORS = ("stanza",)

_LONGEST_SENTENCE = 200  # the parser's memory grows with the square


def check_annotator(name: str) -> str:
    """Fail unless it can be used. Returns its name and version."""
    if name not in ANNOTATORS:
        raise unknown("annotator", name, ANNOTATORS)
    if not find_spec("stanza"):
        raise CorefkitError(
            'the annotator stanza is not installed.\nRun: python -m pip install "stanza>=1.10"'
        )
    return f"{name} {version(name)}"


def prepare_annotator(name: str, language: str) -> None:
    """Fail now if its models are missing."""
    _pipeline(name, language, parsing=True)


def annotator_tokens(annotator: str, text: str, language: str | None, name: str) -> Document:
    """Tokenise with Stanza. A contraction stays whole unless its words spell it, as in *don't*."""
    language = language or text_language(text)
    pipeline = _pipeline(annotator, base_language(language), parsing=False)
    offsets: list[Span] = []
    cuts = []
    for sentence in pipeline(_encodable(text)).sentences if text.strip() else ():
        offsets += [span for token in sentence.tokens for span in _pieces(token, text)]
        cuts.append(len(offsets))
    tokens = tuple(text[start:end] for start, end in offsets)
    sentences = tuple(cut_at(cuts, len(tokens)))
    return Document(name, tokens, sentences, language=language, text=text, offsets=tuple(offsets))


def _pieces(token: Any, text: str) -> Iterator[Span]:
    start, whole = token.start_char, text[token.start_char : token.end_char]
    words = [word.text for word in token.words]
    for word in filter(None, words if "".join(words) == whole else [whole]):
        yield Span(start, start := start + len(word))


def parsed(annotator: str, document: Document, language: str | None = None) -> Document:
    """The document with the annotator's analysis of its tokens in place of any that it had."""
    if not document.tokens:
        return document
    language = base_language(document.language or language or guess_language(document.tokens))
    parts = [
        range(start, end)[first : first + _LONGEST_SENTENCE]
        for start, end in document.sentences
        for first in range(0, end - start, _LONGEST_SENTENCE)
    ]
    words = [[_encodable(document.tokens[n]).strip() or "_" for n in part] for part in parts]
    sentences = _pipeline(annotator, language, parsing=True)(words).sentences
    syntax = (
        Word(
            lemma=word.lemma or "_",
            upos=word.upos or "_",
            xpos=word.xpos or "_",
            feats=word.feats or "_",
            head=part[word.head - 1] if word.head else -1,
            deprel=word.deprel or "_",
        )
        for part, sentence in zip(parts, sentences, strict=True)
        for word in sentence.words
    )
    return replace(document, syntax=tuple(syntax))


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _pipeline(name: str, language: str, *, parsing: bool) -> Any:
    return _loaded(name, language, parsing, os.environ.get("STANZA_RESOURCES_DIR"))


@cache
def _loaded(name: str, language: str, parsing: bool, folder: str | None) -> Any:
    check_annotator(name)
    import stanza

    logger = logging.getLogger("stanza")
    level = logger.level
    logger.setLevel(logging.ERROR)  # it lists every model that it loads
    try:
        return stanza.Pipeline(
            language,
            model_dir=folder,
            processors="tokenize,pos,lemma,depparse" if parsing else "tokenize",
            tokenize_pretokenized=parsing,
            download_method=None,
        )
    except (OSError, ValueError) as error:
        raise CorefkitError(
            f'Stanza has no models for "{language}" on this machine.\n'
            f"Run: python -c \"import stanza; stanza.download('{language}')\""
        ) from error
    finally:
        logger.setLevel(level)
