"""Training, predicting and scoring. Neither a run nor a training is ever done twice."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from corefkit.backends.card import read_card
from corefkit.backends.protocol import scheme_of
from corefkit.backends.trained import TrainedModel, adjusted, holds_run, restore
from corefkit.document import Document
from corefkit.errors import reason
from corefkit.experiments import results
from corefkit.experiments.results import MODEL, PREDICTIONS, Result, Row
from corefkit.experiments.training import Training
from corefkit.files import Packed, digest, packed, staged, unpack, unpacked
from corefkit.formats import Output
from corefkit.parallel import Cluster, Lost
from corefkit.progress import note, track
from corefkit.scoring import Singletons, score, totals


@dataclass(frozen=True)
class Run:
    training: Training
    test: Sequence[Document]
    tested: str  # a hash of those documents
    device: str
    setting: Row  # the columns that name its data
    notes: list[str]
    command: str

    @cached_property
    def name(self) -> str:
        parts = [self.training.run, self.device, self.tested, self.setting]
        return f"{self.training.backend.name}-{digest(parts)[:12]}"

    def result(self, outcome: Row, counts: results.Totals) -> Result:
        training = self.training
        row = self.setting | {
            "run": self.name,
            "backend": training.backend.name,
            "variant": training.variant,
            "given": str(training.data.given),
            "seed": training.seed,
            "device": self.device,
            "match": "exact",
            "documents": len(self.test),
            **outcome,
        }
        finished = datetime.now(UTC).isoformat(timespec="microseconds")
        return Result(
            results.VERSION,
            row,
            counts,
            training.run,
            self.tested,
            self.notes,
            self.command,
            finished,
        )

    def failure(self, why: str) -> Result:
        return self.result({"status": "failed", "reason": " ".join(why.split())}, {})

    def measure(self, model: TrainedModel, train_seconds: float, folder: Path) -> Result:
        started = time.perf_counter()
        response = list(track(model.stream(self.test), "Predicting", len(self.test)))
        seconds = time.perf_counter() - started
        Output.checked(folder / PREDICTIONS, None, force=False).write(response)
        official: Singletons = self.setting["singletons"]
        settings: set[Singletons] = {official, "drop"}
        scores = {each: score(self.test, response, each) for each in sorted(settings)}
        counts: results.Totals = {setting: totals(each) for setting, each in scores.items()}
        outcome = {
            "status": "ok",
            "dev_conll": model.dev_scores["conll"],
            "signature": scores[official].signature,
            "train_seconds": round(train_seconds, 2),
            "words_per_second": round(sum(len(d.tokens) for d in self.test) / seconds),
        }
        result = self.result(outcome, counts)
        return result._replace(row=result.row | results.figures([result]))


class _Job(NamedTuple):
    """Runs that share a model, which an earlier run may have trained."""

    runs: list[Run]
    model: Packed | None
    train_seconds: float


def execute(runs: Sequence[Run], out: Path, cluster: Cluster, *, force: bool) -> list[Result]:
    earlier = [] if force else [each for each in results.all_stored(out) if each.succeeded]
    done = {result.row["run"]: result for result in earlier}
    sharing: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        if run.name not in done:
            sharing.setdefault((run.training.run, run.device), []).append(run)
    with cluster.pool(tuple, _perform) as pool:
        for job, outcomes in pool.map(_jobs(list(sharing.values()), earlier, out), ordered=False):
            if isinstance(outcomes, Lost):
                outcomes = [(run.failure(outcomes.reason), {}) for run in job.runs]
            for run, (result, files) in zip(job.runs, outcomes, strict=True):
                with staged(results.run_folder(out, run.name)) as draft:
                    unpack(files, draft)
                    results.store(result, draft)
                done[run.name] = result
    return [done[run.name] for run in runs]


def _jobs(groups: Sequence[list[Run]], earlier: Sequence[Result], out: Path) -> Iterator[_Job]:
    for number, group in enumerate(groups, 1):
        training, row, device = group[0].training, group[0].setting, group[0].device
        variant = f" ({training.variant})" if training.variant != "default" else ""
        note(
            f"Training {number}/{len(groups)}: {training.backend.name}{variant} on "
            f"{row['train_corpus']}, given {training.data.given}, seed {training.seed}"
        )
        same = (r for r in earlier if (r.model, r.row["device"]) == (training.run, device))
        if kept := next((r for r in same if holds_run(_model_folder(out, r), r.model)), None):
            yield _Job(group, packed(_model_folder(out, kept)), kept.row["train_seconds"])
        else:
            yield _Job(group, None, 0)


def _model_folder(out: Path, result: Result) -> Path:
    return results.run_folder(out, result.row["run"]) / MODEL


def _perform(_: object, job: _Job) -> list[tuple[Result, Packed]]:
    """Each run's result and files. A failure becomes a row with its reason, so others finish."""
    training, device, seconds = job.runs[0].training, job.runs[0].device, job.train_seconds
    try:
        if job.model:
            with unpacked(job.model) as folder:
                model = restore(folder, read_card(folder), device)
        else:
            started = time.perf_counter()
            model = training.fit(device)
            seconds = time.perf_counter() - started
    except Exception as error:
        return [(run.failure(reason(error)), {}) for run in job.runs]
    return [_measured(run, model, seconds) for run in job.runs]


def _measured(run: Run, model: TrainedModel, seconds: float) -> tuple[Result, Packed]:
    try:
        with unpacked({}) as folder:
            model.save(folder / MODEL)
            model = _in_scheme_of(run, folder / MODEL) or model
            result = (
                run.failure(model.fault) if model.fault else run.measure(model, seconds, folder)
            )
            return result, packed(folder)
    except Exception as error:
        return run.failure(reason(error)), {}


def _in_scheme_of(run: Run, folder: Path) -> TrainedModel | None:
    """A model of several corpora is tested by the guidelines of the one that it is tested on."""
    card, schemes = read_card(folder), set(map(scheme_of, run.test))
    known = schemes.intersection(card.state.get("schemes", ())) - {card.scheme}
    if len(schemes) > 1 or not known or card.options.get("scheme"):
        return None
    return restore(folder, adjusted(card, {"scheme": known.pop()}, None, None), run.device)
