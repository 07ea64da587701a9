"""From a passage to entities: each kept span, left to right, takes its best choice."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from corefkit.backends.ranker.clusters import Clusters
from corefkit.backends.ranker.devices import beside
from corefkit.backends.ranker.network import FIRST_TYPE, NEW_ENTITY, Links, Network, Reading, States
from corefkit.backends.ranker.passage import Passage
from corefkit.document import Mention
from corefkit.given import Prediction


class Decoder:
    """The clusters of one passage and their states, growing a span at a time."""

    def __init__(self, network: Network, reading: Reading) -> None:
        self.network, self.reading = network, reading
        self.clusters = Clusters(reading.spans)
        self.states = States(torch.zeros_like(reading.vectors), torch.zeros_like(reading.scores))
        self.saliences = torch.zeros_like(reading.scores)

    def links(self, span: int) -> Links:
        return self.network.links(self.reading, np.array([span]), self.clusters, self.states)

    def best_cluster(self, span: int) -> tuple[int, float]:
        """Training shares a cluster's probability among its states, so here they are summed."""
        states, scores = (part[0].cpu().numpy() for part in self.links(span))
        if not len(states):
            return -1, -np.inf
        clusters, positions = np.unique(self.clusters.owners[states], return_inverse=True)
        totals = np.full(len(clusters), -np.inf)
        np.logaddexp.at(totals, positions, scores)
        return int(clusters[totals.argmax()]), float(totals.max())

    def add(self, span: int, cluster: int) -> None:
        self.clusters.add(span, cluster)
        vectors, scores, here = self.reading.vectors, self.reading.scores, slice(span, span + 1)
        self.saliences[here] = self.network.saliences(vectors[here], self.clusters.sizes[here])
        members = beside(vectors, np.array(self.clusters.members[cluster]))
        weights = self.saliences[members].softmax(0)  # (members,)
        self.states.vectors[span] = weights @ vectors[members]
        self.states.scores[span] = weights @ scores[members]


@torch.inference_mode()
def decode(network: Network, passage: Passage, types: Sequence[str]) -> Prediction:
    if not len(passage):
        return Prediction()
    reading = network.read(passage)
    decoder = Decoder(network, reading)
    mentions = [Mention(mention.spans) for mention in reading.spans.mentions()]
    non_referring = []
    for span, solo in enumerate(reading.solo.cpu().numpy()):
        cluster, score = decoder.best_cluster(span)
        choice = int(solo.argmax())
        if score > solo[choice]:
            decoder.add(span, cluster)
        elif choice >= FIRST_TYPE:
            kind = types[choice - FIRST_TYPE]
            non_referring.append(replace(mentions[span], non_referring_type=kind))
        elif choice == NEW_ENTITY:
            decoder.add(span, span)
    entities = [
        [mentions[span] for span in members] for members in decoder.clusters.members.values()
    ]
    return Prediction(entities, non_referring)
