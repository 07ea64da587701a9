"""One run: a system's answers to some documents, scored and analysed."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from corefkit._util import digest, track
from corefkit.corpora import sources
from corefkit.document import Document
from corefkit.experiments import excerpts, results
from corefkit.experiments.environment import environment
from corefkit.experiments.fixed_systems import FixedSystem
from corefkit.experiments.results import PREDICTIONS, SUPPLIED, Result, Row
from corefkit.formats import Output
from corefkit.models import TrainedModel, Training, answers, description
from corefkit.postprocess.heads import with_heads
from corefkit.scoring import Match, Singletons
from corefkit.scoring.analysis import analyse
from corefkit.scoring.scores import pronoun_counts, score, tallies, totals


@dataclass(frozen=True)
class Run:
    system: Training | FixedSystem
    test: Sequence[Document]
    tested: str  # a hash of those documents
    partition: str  # as in Result
    device: str  # empty for a response
    setting: Row  # the columns that name its data
    notes: list[str]
    command: str
    is_public: bool
    title: str | None  # what reports call its system, if not by its back-end and options

    @cached_property
    def name(self) -> str:
        system = self.system
        kind = SUPPLIED if isinstance(system, FixedSystem) else system.name
        return f"{kind}-{digest([system.run, self.device, self.tested, self.setting])[:12]}"

    @property
    def description(self) -> str:
        system, row = self.system, self.setting
        variant = f" ({system.variant})" * (system.variant != "default")
        corpus = row["corpus"] if isinstance(system, FixedSystem) else row["train_corpus"]
        fold = f", fold {row['fold']}" * bool(row["fold"])
        return f"{system.name}{variant} on {corpus}{fold}, given {system.given}, seed {system.seed}"

    @property
    def row(self) -> Row:
        """The columns that are known before it is run."""
        return self.setting | {
            "run": self.name,
            "backend": self.system.name,
            "variant": self.system.variant,
            "given": str(self.system.given),
            "seed": self.system.seed,
            "device": self.device,
            "documents": len(self.test),
            "name": self.title,
        }

    def _result(self, outcome: Row) -> Result:
        licences = (corpus.licence for corpus in sources(self.test))
        return Result(
            version=results.VERSIONS.latest,
            row=self.row | {name: value for name, value in outcome.items() if value is not None},
            model=self.system.run,
            tested=self.tested,
            partition=self.partition,
            is_public=self.is_public,
            notes=self.notes,
            licence="; ".join(filter(None, licences)) or "not recorded",
            command=self.command,
            environment=environment(),
            finished=datetime.now(UTC).isoformat(timespec="microseconds"),
        )

    def failure(self, why: str) -> Result:
        for secret in filter(None, self.system.secrets.values()):  # which an error may quote
            why = why.replace(str(secret), "[secret]")
        return self._result({"status": "failed", "reason": " ".join(why.split())})

    def measure(
        self, model: TrainedModel | None, train_seconds: float | None, folder: Path
    ) -> Result:
        """Predict and score, and write the predictions and excerpts to `folder`."""
        if model is None:
            assert isinstance(self.system, FixedSystem)
            return self._scored(self.system.response, {}, folder)
        started = time.perf_counter()
        # Not `stream`, which minds the language: a test in another one is asked for on purpose.
        predicted = answers(model, self.test, explain=False)
        response = list(track(predicted, "Predicting", len(self.test)))
        seconds = time.perf_counter() - started
        outcome: Row = {
            "train_seconds": train_seconds,
            "words_per_second": round(sum(len(d.tokens) for d in self.test) / seconds),
        }
        if isinstance(self.system, FixedSystem):  # its own dev data is no part of this experiment
            return self._scored(response, outcome, folder)
        outcome["dev_conll"] = model.dev_scores.get("conll")
        return self._scored(response, outcome, folder)._replace(curve=description(model).curve)

    def _scored(self, response: Sequence[Document], outcome: Row, folder: Path) -> Result:
        Output.checked(folder / PREDICTIONS, None, force=False).write(response)
        official: Singletons = self.setting["singletons"]
        settings: set[Singletons] = {official, "drop"}
        match: Match = self.setting["match"]
        key = list(map(with_heads, self.test)) if match == "head" else self.test
        scores = {each: score(key, response, each, match) for each in sorted(settings)}
        genres = (document.genre for document in self.test)
        result = self._result({"status": "ok", "signature": scores[official].signature, **outcome})
        result = result._replace(
            counts={setting: totals(each) for setting, each in scores.items()},
            tallies=tuple(zip(genres, tallies(scores[official]).tolist(), strict=True)),
            pronouns=pronoun_counts(scores[official]),
        )
        if not result.pronoun_benchmark:  # mistakes are weighed by CoNLL F1
            excerpts.store(self.test, response, official, folder)
            result = result._replace(analysis=analyse(self.test, response, official))
        return result._replace(row=result.row | results.figures([result]))
