"""A compiled ranker's tokeniser, which loads only the pieces that a text needs."""

import random

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from corefkit.backends.ranker.onnx.tokeniser import read_tokeniser, write_tokeniser


def test_a_unigram_vocabulary_splits_words_as_it_does_when_loaded_whole(tmp_path):
    draws = random.Random(0)
    pieces = {"".join(draws.choices("▁abcé日", k=draws.randint(1, 5))) for _ in range(900)}
    vocabulary = [(piece, -draws.uniform(1, 12)) for piece in sorted(pieces)]
    whole = Tokenizer(models.Unigram([("<s>", 0), ("<unk>", 0), *vocabulary, ("<mask>", 0)], 1))
    whole.normalizer, whole.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    whole.add_special_tokens(["<s>", "<unk>", "<mask>"])
    write_tokeniser(tmp_path, whole.to_str())
    assert Tokenizer.from_file(str(tmp_path / "tokenizer.json")).get_vocab_size() == 4

    split, letters = read_tokeniser(tmp_path), [*"aabbcc日é z\0", "e\u0301", "<mask>", "<s>"]
    for count in 1, 2, 300:
        words = [
            " " + "".join(draws.choices(letters, k=draws.randint(0, 30))) for _ in range(count)
        ]
        assert split(words) == [whole.encode(word).ids for word in words]
