"""The plug-in of release 0.1's manual, as it was printed."""

from dataclasses import dataclass

from corefkit import Prediction


class Nearby:
    @dataclass(frozen=True)
    class Options:  # the keys of --set and of recipes
        furthest: int = 80

    def __init__(self, options, task, device):
        self.options, self.task, self.device = options, task, "cpu"

    def prepare(self):
        pass

    def fit(self, train, dev):
        def score(reach):
            self.reach = reach
            return self.task.score(dev, self.predict(self.task.inputs(dev)))

        reaches = range(10, self.options.furthest + 1, 10)
        return score(max(reaches, key=lambda reach: score(reach).conll))

    def predict(self, documents, explain=False):
        for document in documents:
            entities, latest = [], {}
            for mention in document.mentions:
                word = document.tokens[mention.end - 1].lower()
                if word not in latest or mention.start - latest[word][-1].end > self.reach:
                    latest[word] = []
                    entities.append(latest[word])
                latest[word].append(mention)
            yield Prediction(entities)

    def save(self, folder):
        return {"reach": self.reach}

    def load(self, folder, state):
        self.reach = state["reach"]
