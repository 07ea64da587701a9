"""Writing word lists, and looking words up in them."""


def plain(token: str) -> str:
    """Spell a token as the word lists do."""
    return token.lower().replace("’", "'")


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def lexicon(**words: str) -> dict[str, str]:
    """Map each listed word to the name of its list."""
    return {word: value for value, listed in words.items() for word in listed.split()}
