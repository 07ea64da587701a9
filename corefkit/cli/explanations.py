"""`predict --explain` for a person to read."""

from collections.abc import Iterator

from corefkit.document import Document, Span


def explanations(document: Document) -> Iterator[str]:
    """Each link, and under it the features that weighed most. m1 is the antecedent."""

    def quoted(span: Span) -> str:
        return f'"{" ".join(document.tokens[span.start : span.end])}" (token {span.start})'

    yield f"# {document.name}"
    for mention in document.markables:
        if not mention.antecedent and mention.probability is None:
            continue
        line = quoted(mention.hull)
        if mention.antecedent:
            line += f" -> {quoted(mention.antecedent)}, score {mention.score:.3g}"
        elif kind := mention.non_referring_type:
            line += f" is non-referring ({kind})"
        else:
            line += " is new"
        shares = {"probability": mention.probability, "attention": mention.attention}
        yield line + "".join(f", {name} {v:.0%}" for name, v in shares.items() if v is not None)
        yield from (f"  {r.weight:+8.3g}  {r.feature} = {r.value}" for r in mention.reasons)
