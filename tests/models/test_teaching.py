"""What training texts are given: a teacher's singletons, and a singular they."""

import random
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file, save_file

from corefkit.backends.ranker.model import WEIGHTS
from corefkit.document import Unmarked
from pipelines.ready import average
from pipelines.swapping import neutral
from pipelines.teaching import agreed, completed, rich_in_pronouns, with_lessons
from tests.documents import chains, in_text


def test_only_mentions_that_fit_among_the_marked_ones_are_added():
    marked = in_text("[1The old man] lost [1his] hat in the park.")
    answer = in_text("The [1old man] lost [2his hat] in [2the park].")
    crossing = in_text("The old [1man lost] his hat in the park.")
    document = replace(marked, unmarked=Unmarked(singletons=True))
    assert chains(completed(document, crossing)) == [["The old man", "his"]]
    whole = completed(document, answer)
    assert chains(whole) == [["The old man", "his"], ["his hat"], ["the park"]]
    assert whole.unmarked == Unmarked()


def test_a_model_takes_only_the_lessons_in_its_own_languages_and_schemes():
    def document(name, language, scheme):
        return replace(in_text("[1Il] dort."), name=name, language=language, scheme=scheme)

    lessons = [("a", "fr", "democrat"), ("b", "fr", "gum"), ("c", "de", "democrat")]
    found = with_lessons([document("gold", "fr", "democrat")], [document(*d) for d in lessons])
    assert [each.name for each in found] == ["gold", "a"]


def test_a_hard_text_that_a_recipe_leaves_out_does_not_return_as_a_lesson():
    gold = replace(in_text("[1Bo] slept."), name="gold", language="en", scheme="gum")
    lessons = [replace(gold, name=name) for name in ("they-1.gum", "novels/1.gum")]
    assert [each.name for each in with_lessons([gold], lessons)] == ["gold", "novels/1.gum"]


def test_a_linked_mention_stays_only_if_it_is_marked_found_or_a_word_in_a_chain():
    marked = replace(in_text("[1Tom] sold [1his] car. It was old."), unmarked=Unmarked(others=True))
    found = in_text("Tom sold [1his car]. It was old.")
    linked = in_text("[3[1Tom] sold [2[1his] car]]. [2It] was [4old].")
    whole = agreed(marked, found, linked)
    assert chains(whole) == [["Tom", "his"], ["his car", "It"]]
    assert whole.unmarked == Unmarked()


def test_a_renamed_copy_is_completed_from_its_original_s_lesson():
    def everyday(name, text):
        return replace(in_text(text), name=name, corpus="written", language="en", scheme="gum")

    gold = everyday("a", "[1Tom] sold [1his] car."), everyday("a.1", "[1Ann] sold [1her] car.")
    found = with_lessons(gold, [everyday("a.gum", "[1Tom] sold [2[1his] car].")])
    assert [chains(each) for each in found] == [
        [["Tom", "his"], ["his car"]],
        [["Ann", "her"], ["her car"]],
    ]


def test_each_raw_source_keeps_its_own_richest_quarter():
    texts = {
        "novels/a": "He ran.", "novels/b": "She saw him.", "novels/c": "He ran far.",
        "novels/d": "He sat.", "masc/a": "It ran.", "masc/b": "We ran.",
        "masc/c": "A dog ran to her.", "masc/d": "Go.", "development-1": "It fell.",
    }  # fmt: skip
    found = rich_in_pronouns([replace(in_text(text), name=name) for name, text in texts.items()])
    assert [each.name for each in found] == ["novels/b", "masc/c", "development-1"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[1Ann] left. [1She] was with [1her] dog.", "Ann left . They were with their dog ."),
        ("[1Ann] met [2Bo]. [1She] left.", None),
        ("[1Bo] said Cy saw [1him] hurt [1himself].", "Bo said Cy saw them hurt themself ."),
        ("[1Ann] says that [1she] sings.", None),
        ("[1My sister] said that [1she] sang.", None),
        ("[1She] said that [1she] sang.", None),
    ],
)
def test_a_person_becomes_they_only_where_the_text_stays_sound(text, expected):
    copy = neutral(in_text(text), random.Random(0))
    assert (copy and " ".join(copy.tokens)) == expected


def test_two_stages_are_averaged_in_the_first_folder(tmp_path):
    folders = tmp_path / "last", tmp_path / "earlier"
    for folder, values in zip(folders, ([1.0, 4.0], [3.0, 0.0]), strict=True):
        folder.mkdir()
        save_file({"weight": torch.tensor(values)}, folder / WEIGHTS)
    average(*folders)
    assert [load_file(each / WEIGHTS)["weight"].tolist() for each in folders] == [[2, 2], [3, 0]]
