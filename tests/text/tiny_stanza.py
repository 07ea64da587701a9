"""Real Stanza models, trained in seconds. Their tags are junk, but the plumbing is Stanza's own."""

import json

from stanza.models import parser, tagger, tokenizer

SENTENCES = [
    f"{subject} {verb} the {noun} ."
    for subject in ("She", "He")
    for verb, noun in (("saw", "ship"), ("lost", "keys"), ("found", "captain"))
]
_ANALYSES = [("PRON", 2, "nsubj"), ("VERB", 0, "root"), ("DET", 4, "det"), ("NOUN", 2, "obj")]


def build(folder):
    """A resources folder, laid out as `stanza.download("en")` leaves it."""
    rows = [
        f"{n}\t{word}\t{word}\t{tag}\t{tag}\tCase=Nom\t{head}\t{relation}\t_\t_\n"
        + "\n" * (word == ".")
        for sentence in SENTENCES
        for n, (word, (tag, head, relation)) in enumerate(
            zip(sentence.split(), [*_ANALYSES, ("PUNCT", 2, "punct")], strict=True), 1
        )
    ]
    (treebank := folder / "tiny.conllu").write_text("".join(rows))
    text = " ".join(SENTENCES).replace(" .", ".")
    # 1 ends a token, and 2 a sentence.
    labels = [
        "2" if a == "." else "01"[a != " " and b in " ."]
        for a, b in zip(text, text[1:] + " ", strict=True)
    ]
    (folder / "tiny.txt").write_text(text)
    (folder / "tiny.labels").write_text("".join(labels))
    (folder / "mwt.json").write_text("[]")

    def train(program, processor, flags):
        flags = f"--shorthand en_tiny --lang en --save_name tiny.pt --cpu {flags}"
        program.main([*flags.split(), "--save_dir", str(folder / "en" / processor)])

    data = f"--train_file {treebank} --eval_file {treebank}"
    small = f"{data} --no_pretrain --no_char --max_steps 10 --eval_interval 10"
    small += " --hidden_dim 8 --num_layers 1"
    train(tagger, "pos", f"{small} --deep_biaff_hidden_dim 8 --composite_deep_biaff_hidden_dim 8")
    train(parser, "depparse", f"{small} --deep_biaff_hidden_dim 8")
    files = f"--txt_file {folder}/tiny.txt --label_file {folder}/tiny.labels"
    dev = files.replace("--", "--dev_") + f" --dev_conll_gold {treebank} --conll_file {folder}/out"
    schedule = "--steps 60 --eval_steps 60 --lr0 0.02 --hidden_dim 16 --batch_size 4"
    train(tokenizer, "tokenize", f"{files} {dev} --mwt_json_file {folder}/mwt.json {schedule}")

    default = {"tokenize": "tiny", "pos": "tiny", "lemma": "identity", "depparse": "tiny"}
    listed = {processor: {package: {}} for processor, package in default.items()}
    resources = {"en": listed | {"packages": {"default": default}}}
    (folder / "resources.json").write_text(json.dumps(resources))
    return folder
