"""F-coref's network, as the peer to time against. It needs: pip install --no-deps fastcoref

Its weights are random, which is as fast. Tokenising and reading off the clusters are left out of
its time, and each document is a batch of its own, so that nothing is padded.
"""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec, module_from_spec

import torch
from transformers import AutoConfig, AutoTokenizer

from corefkit import Document
from corefkit.backends.ranker.options import ENCODERS

HEAD = {"max_span_length": 30, "top_lambda": 0.25, "ffnn_size": 1024, "dropout_prob": 0.3}
SEGMENT = 512


def network(documents: Sequence[Document], device: str) -> Callable[[], None]:
    """What runs it on the documents."""
    if not (spec := find_spec("fastcoref")):
        sys.exit(__doc__)
    # The package's own __init__ imports its trainer's dependencies, which are not needed.
    sys.modules["fastcoref"] = module_from_spec(spec)
    peer = import_module("fastcoref.coref_models.modeling_fcoref").FCorefModel
    peer.init_weights = lambda _: None  # written for an older transformers
    config = AutoConfig.from_pretrained(ENCODERS["en"])
    config.coref_head = HEAD
    model = peer(config).eval().to(device)
    tokeniser = AutoTokenizer.from_pretrained(ENCODERS["en"], model_max_length=10**9)
    batches = []
    for document in documents:
        ids = torch.tensor(tokeniser(" ".join(document.tokens))["input_ids"], device=device)
        whole = len(ids) // SEGMENT * SEGMENT
        parts = ids[:whole].view(1, -1, SEGMENT), ids[whole:][None][: len(ids) > whole]
        main, rest = ({"input_ids": p, "attention_mask": torch.ones_like(p)} for p in parts)
        batches.append(main | {"leftovers": rest})

    @torch.inference_mode()
    def run() -> None:
        for batch in batches:
            model(batch, return_all_outputs=True)[-1].cpu()

    return run
