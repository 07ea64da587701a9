"""The ranker's decoder written the obvious way: one document, one span, one candidate at a time.

It forgets nothing, and is the oracle for the one that steps many passages together.
"""

from typing import NamedTuple

import numpy as np
import torch

from corefkit.backends.ranker.decoding.scored import FIRST_TYPE, NEW_ENTITY
from corefkit.backends.ranker.inputs import relations


class Member(NamedTuple):
    hull: tuple
    row: torch.Tensor
    salience: float
    facts: np.ndarray
    name: str | None


class PlainDecoder:
    def __init__(self, network):
        self.network, self.options = network, network.options
        self.entities, self.states = [], []  # a state is an entity and its size then
        self.doubted, self.non_referring, self.probabilities = {}, {}, {}

    @torch.no_grad()
    def decode(self, passages, encode):
        """The entities and the non-referring mentions' types, by their hulls."""
        for passage in passages:
            scored = self.network.score(passage, next(encode([passage.text])))
            anchors = [self.anchors(passage.token(end - 1)) for end in scored.spans.ends]
            for span in range(len(scored.spans)):
                self.decide(scored, span, self.links(scored, span, anchors[span]))
        alone = {n for n in self.doubted if len(self.entities[n]) == 1}
        self.non_referring |= {self.entities[n][0].hull: self.doubted[n] for n in alone}
        entities = [[m.hull for m in e] for n, e in enumerate(self.entities) if n not in alone]
        return entities, self.non_referring

    def is_latest(self, state):
        return len(self.entities[state[0]]) == state[1]

    def anchors(self, word):
        ranked = sorted(filter(self.is_latest, reversed(self.states)), key=lambda s: -s[1])
        named = [s for s in ranked if any(m.name == word for m in self.entities[s[0]])]
        return {*ranked[: self.options.largest], *named[: self.options.namesakes]}

    def links(self, scored, span, anchors=()):
        """The score of joining each shortlisted state."""
        link, options, facts = self.network.link, self.options, scored.spans.facts[[span]]
        fixed, moving, vector = link.fixed(), link.moving(), scored.vectors[[span]]
        own = link.own_parts(scored.vectors, torch.tensor([scored.spans.passage.genre]))[span]
        found = []
        in_play = [s for s in reversed(self.states) if options.history or self.is_latest(s)]
        for newer, state in enumerate(in_play):
            if newer >= options.candidates and not (state in anchors and self.is_latest(state)):
                continue
            members = self.entities[state[0]][: state[1]]
            attention = torch.tensor([m.salience for m in members]).softmax(0)
            cluster = attention @ torch.stack([m.row for m in members])
            first = relations.fixed_codes(facts, members[-1].facts).item()
            second = (
                relations.size_codes(len(members))
                + relations.recency_codes(min(newer, options.candidates))
                + relations.LATEST * self.is_latest(state)
                + relations.CLASH * any(0 < m.facts["kind"] != facts["kind"] > 0 for m in members)
                + sum(
                    bit * any(m.facts[key] == facts[key] for m in members)
                    for key, bit in relations.KEYS.items()
                )
            )
            query = link.queries(vector)[0]
            cheap = query @ cluster[: len(query)] + fixed.prior[first] + moving.prior[second]
            known = own + fixed.hidden[first] + moving.hidden[second]
            full = cheap + link.refinement(vector, cluster[None, None], known) + scored.scores[span]
            found.append((cheap.item(), state, full.item()))
        return {state: full for _, state, full in sorted(found, reverse=True)[: options.shortlist]}

    def decide(self, scored, span, links):
        solo, hull = scored.solo[span].numpy(), scored.spans.mentions()[span].hull
        everything = np.logaddexp.reduce([*solo, *links.values()])
        clusters = {}
        for (entity, _), score in links.items():
            clusters[entity] = np.logaddexp(clusters.get(entity, -np.inf), score)
        best, choice = max(clusters, key=clusters.get, default=None), solo.argmax()
        kind = self.network.labels.types[choice - FIRST_TYPE] if choice >= FIRST_TYPE else None
        is_unsure = np.exp(solo[choice] - everything) <= self.options.certainty
        doubted = kind and self.options.filtering == "hybrid" and is_unsure
        joins = clusters and clusters[best] > solo[NEW_ENTITY if doubted else choice]
        self.probabilities[hull] = np.exp((clusters[best] if joins else solo[choice]) - everything)
        if joins:
            self.add(scored, span, best)
        elif doubted or choice == NEW_ENTITY:
            self.doubted |= {len(self.entities): kind} if doubted else {}
            self.add(scored, span, len(self.entities))
        elif kind:
            self.non_referring[hull] = kind

    def add(self, scored, span, entity):
        spans = scored.spans
        self.entities += [[]] * (entity == len(self.entities))
        size, last = len(self.entities[entity]) + 1, spans.ends[span] - 1
        member = Member(
            spans.mentions()[span].hull,
            self.network.link.members(scored.vectors, scored.scores)[span],
            self.network.saliences(scored.vectors[[span]], np.array([size])).item(),
            spans.facts[[span]],
            spans.passage.token(last) if spans.passage.is_name(last) else None,
        )
        self.entities[entity].append(member)
        self.states.append((entity, size))
