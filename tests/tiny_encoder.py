"""A real BERT with random weights and the sample's vocabulary, so that tests download nothing."""

import string

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast


def build(folder, documents, seed):
    words = sorted({token.lower() for document in documents for token in document.tokens})
    letters = [prefix + letter for letter in string.ascii_lowercase for prefix in ("", "##")]
    entries = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *words])
    tokeniser = Tokenizer(
        models.WordPiece({w: n for n, w in enumerate(entries)}, unk_token="[UNK]")
    )
    tokeniser.normalizer = normalizers.BertNormalizer()
    tokeniser.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokeniser.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep")}
    PreTrainedTokenizerFast(tokenizer_object=tokeniser, **special).save_pretrained(folder)

    torch.manual_seed(seed)
    config = BertConfig(
        vocab_size=len(entries), hidden_size=48, num_hidden_layers=2, num_attention_heads=2,
        intermediate_size=48, max_position_embeddings=64,
    )  # fmt: skip
    network = BertModel(config)
    network.embeddings.position_embeddings.weight.data *= 0.1  # so that words stand out from noise
    network.save_pretrained(folder)
    return folder
