"""The mean attention that each mention of a predicted entity gets, by the entity's size. CSV.

python pipelines/attention.py models/gum gum:dev
"""

import sys

import pandas as pd

import corefkit

SIZES = range(2, 8)


def main(model: str, corpus: str) -> None:
    documents = corefkit.load(model).predict(corefkit.read(corpus), explain=True)
    mentions = pd.DataFrame(
        {"size": len(entity), "position": position, "attention": mention.attention}
        for document in documents
        for entity in document.entities
        for position, mention in enumerate(entity, 1)
        if len(entity) in SIZES
    )
    table = mentions.pivot_table("attention", "size", "position").round(3)
    table.insert(0, "entities", mentions[mentions.position == 1].groupby("size").size())
    table.to_csv(sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
