import pytest
from hypothesis import given
from hypothesis import strategies as st

from corefkit import CorefkitError
from corefkit.text import tokenise


def shown(text, language=None):
    document = tokenise(text, language)
    return " | ".join(" ".join(document.tokens[start:end]) for start, end in document.sentences)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. Lee didn't go. It’s Ann's.", "Mr. Lee did n't go . | It ’s Ann 's ."),
        ('"Why?" she asked. "No." He left.', '" Why ? " she asked . | " No . " | He left .'),
        ("A title\r\n\r\nThe line\r\nwraps.", "A title | The line wraps ."),
        ("\ufeffso.  it\tgoes\u00a0on", "so . | it goes on"),
        (" \n ", ""),
    ],
)
def test_english(text, expected):
    assert shown(text, "en") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Quelqu'un l'a vu aujourd’hui.", "Quelqu'un l' a vu aujourd’hui ."),
        ("Donne-le-moi, ce livre-là", "Donne -le -moi , ce livre -là"),
        ("Est-ce qu'il viendra-t-il ?", "Est -ce qu' il viendra -t -il ?"),
        ("C'est-à-dire celui-là", "C'est-à-dire celui-là"),
        ("Un rendez-vous à Saint-Étienne", "Un rendez-vous à Saint-Étienne"),
        ("« Oui. » M. Roy part.", "« Oui . » | M. Roy part ."),
    ],
)
def test_french(text, expected):
    assert shown(text, "fr") == expected


def test_the_language_is_guessed_where_it_is_not_given():
    assert tokenise("Elle a vu le chat et il dort.").language == "fr"
    assert tokenise("She saw the cat and it sleeps.").language == "en"
    assert tokenise("Sie sah die Katze, und sie schläft. " * 40).language == "xx"


def test_an_unknown_language_is_an_error():
    with pytest.raises(CorefkitError, match='no tokeniser for the language "zz"'):
        tokenise("text", "zz")


@given(
    st.text(st.characters() | st.sampled_from("l'-moi .\n\ud800")), st.sampled_from(["en", "fr"])
)
def test_tokens_are_the_text_less_its_spaces(text, language):
    document = tokenise(text, language)
    assert list(document.tokens) == [text[start:end] for start, end in document.offsets]
    assert "".join(document.tokens) == "".join(
        text.replace("\ufeff", "").replace("\u200b", "").split()
    )
