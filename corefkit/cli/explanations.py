"""`predict --explain` for a person to read."""

from collections.abc import Iterator

from corefkit.document import Document, Span


def explanations(document: Document) -> Iterator[str]:
    """Each link, and under it the features that weighed most. m1 is the antecedent."""

    def quoted(span: Span) -> str:
        return f'"{" ".join(document.tokens[span.start : span.end])}" (token {span.start})'

    yield f"# {document.name}"
    for mention in document.mentions:
        if mention.antecedent:
            link = f"{quoted(mention.hull)} -> {quoted(mention.antecedent)}"
            yield f"{link}, score {mention.score:.3g}"
            yield from (f"  {r.weight:+8.3g}  {r.feature} = {r.value}" for r in mention.reasons)
