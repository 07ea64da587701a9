"""Zeros: mentions with no words, such as a dropped subject. Each is known by what it depends on."""

from collections.abc import Iterator
from typing import NamedTuple

from corefkit.document import Document, EmptyNode, Mention, NodeId, Word


class Zero(NamedTuple):
    word: int  # the token that it depends on, in the document
    relation: str


def zeros_of(document: Document) -> Iterator[tuple[Zero, NodeId]]:
    """The empty nodes that depend on a word."""
    for node in document.empty_nodes:
        start, end = document.sentences[node.id.sentence]
        parent, _, relation = node.word.deps.split("|")[0].partition(":")
        if parent.isdecimal() and 0 < int(parent) <= end - start:
            yield Zero(start + int(parent) - 1, relation), node.id


def zero_mentions(document: Document) -> dict[Mention, Zero]:
    zeros = {node: zero for zero, node in zeros_of(document)}
    found = (
        (m for m in document.mentions if m.is_zero and m.empty_nodes[0] in zeros) if zeros else ()
    )
    return {mention: zeros[mention.empty_nodes[0]] for mention in found}


def new_node(zero: Zero, sentence: int, sentence_start: int, rank: int) -> EmptyNode:
    """Just before the word that it depends on."""
    word = Word(upos="PRON", deps=f"{zero.word - sentence_start + 1}:{zero.relation}")
    return EmptyNode(NodeId(zero.word, sentence, rank), word=word)
