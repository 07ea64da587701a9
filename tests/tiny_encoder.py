"""Real encoders with random weights and the sample's vocabulary, so that tests download nothing."""

import string

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

ARCHITECTURES = {
    "bert": {},
    "modernbert": {"local_attention": 8, "global_attn_every_n_layers": 2, "cls_token_id": 2,
                   "sep_token_id": 3, "bos_token_id": 2, "eos_token_id": 3},
    "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"],
                   "position_biased_input": False, "position_buckets": 16},
    "t5": {"d_kv": 24, "d_ff": 48, "num_decoder_layers": 1},
}  # fmt: skip


def build(folder, documents, seed, architecture="bert", layers=2):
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
    config = AutoConfig.for_model(
        architecture, vocab_size=len(entries), hidden_size=48, num_hidden_layers=layers,
        num_attention_heads=2, intermediate_size=48, max_position_embeddings=64, pad_token_id=0,
        **ARCHITECTURES[architecture],
    )  # fmt: skip
    network = AutoModel.from_config(config)
    if architecture == "bert":  # so that words stand out from noise
        network.embeddings.position_embeddings.weight.data *= 0.1
    network.save_pretrained(folder)
    return folder
