"""Training, predicting and scoring. Neither a run nor a training is ever done twice."""

import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from corefkit.backends.trained import TrainedModel, holds_run, load_model
from corefkit.document import Document
from corefkit.errors import reason
from corefkit.experiments import results
from corefkit.experiments.results import MODEL, PREDICTIONS, Result, Row
from corefkit.experiments.training import Training
from corefkit.files import digest, staged
from corefkit.formats import Output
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

    def measure(self, model: TrainedModel, train_seconds: float, folder: Path) -> Result:
        started = time.perf_counter()
        response = list(track(model.stream(self.test), "Predicting", len(self.test)))
        seconds = time.perf_counter() - started
        model.save(folder / MODEL)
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


def execute(runs: Sequence[Run], out: Path, *, force: bool) -> list[Result]:
    earlier = [] if force else [each for each in results.all_stored(out) if each.succeeded]
    done = {result.row["run"]: result for result in earlier}
    sharing: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        if run.name not in done:
            sharing.setdefault((run.training.run, run.device), []).append(run)
    for number, (key, group) in enumerate(sharing.items(), 1):
        training, row = group[0].training, group[0].setting
        variant = f" ({training.variant})" if training.variant != "default" else ""
        note(
            f"Training {number}/{len(sharing)}: {training.backend.name}{variant} on "
            f"{row['train_corpus']}, given {training.data.given}, seed {training.seed}"
        )
        same = (each for each in earlier if (each.model, each.row["device"]) == key)
        kept = next((r for r in same if holds_run(_model_folder(out, r), r.model)), None)
        done |= {result.row["run"]: result for result in _perform(group, kept, out)}
    return [done[run.name] for run in runs]


def _model_folder(out: Path, result: Result) -> Path:
    return results.run_folder(out, result.row["run"]) / MODEL


def _perform(group: Sequence[Run], kept: Result | None, out: Path) -> Iterator[Result]:
    """Runs that share a model. A failure becomes a row with its reason, so that others finish."""
    training, device = group[0].training, group[0].device
    model: TrainedModel | Exception
    try:
        if kept:
            model = load_model(_model_folder(out, kept), device, {}, None)
            seconds = kept.row["train_seconds"]
        else:
            started = time.perf_counter()
            model = training.fit(device)
            seconds = time.perf_counter() - started
    except Exception as error:
        model = error
    for run in group:
        with staged(results.run_folder(out, run.name)) as draft:
            try:
                if isinstance(model, Exception):
                    raise model
                result = run.measure(model, seconds, draft)
            except Exception as error:
                shutil.rmtree(draft, ignore_errors=True)
                result = run.result({"status": "failed", "reason": reason(error)}, {})
            results.store(result, draft)
        yield result
