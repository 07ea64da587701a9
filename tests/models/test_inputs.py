"""What `predict` makes of inputs other than strings and documents."""

import json

import pandas as pd
import pytest

import corefkit
from corefkit import CorefkitError


def test_a_data_frame_stands_for_its_texts(tiny):
    frame = pd.DataFrame({"id": [1, 2], "text": ["Ann left.", "Bo ran."]}, index=[7, 3])
    assert [document.text for document in tiny.predict(frame)] == ["Ann left.", "Bo ran."]
    for unclear in frame.rename(columns={"text": "review"}), {"a": "Ann left."}:
        with pytest.raises(TypeError, match="cannot tell where the texts are"):
            tiny.predict(unclear)


def test_tokens_are_kept_as_they_are(tiny):
    first, second = ["Ann", "left", "New York", "."], ["She", "can't", "", "\n", "stay"]
    flat, nested, one = tiny.predict([first + second, [first[:1], first[1:], second], ["Ann"]])
    assert flat.tokens == nested.tokens == (*first, *second)
    assert (flat.sentences, nested.sentences) == (((0, 4), (4, 9)), ((0, 1), (1, 4), (4, 9)))
    assert one.tokens == ("Ann",)
    [text] = tiny.predict("Ann said that she left. She ran.")
    [tokens] = tiny.predict([list(text.tokens)])
    assert [m.spans for m in tokens.mentions] == [m.spans for m in text.mentions] != []


def test_turns_and_texts_are_not_taken_for_tokens(tiny):
    assert tiny.predict([[["Ann", "Hi"], ["Bo", "Yes"]]])[0].speakers == ("Ann", "Bo")
    for unclear in ("Ann", "Bo left."), ["Ann left.", "She ran."]:
        with pytest.raises(TypeError, match="a list of tokens"):
            tiny.predict([unclear])


@pytest.mark.parametrize("language", ["punctuation", "en.examples", ".", "\0"])
def test_a_language_that_is_no_language(tiny, here, language):
    (here / "a.jsonl").write_text(json.dumps({"text": "Hello.", "language": language}))
    with pytest.raises(CorefkitError, match="not a language code"):
        corefkit.read("a.jsonl")
    with pytest.raises(CorefkitError, match="not a language code"):
        corefkit.TrainedModel(tiny._model, tiny._card._replace(language=language)).predict("Hi.")
