"""From experiments to runs. All that can be refused is refused here, before the first run."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import partial
from itertools import chain, product
from typing import Any, NamedTuple, get_args

from corefkit import corpora
from corefkit._util import digest
from corefkit.backends.options import marked, shortest_request
from corefkit.backends.protocol import Task, device_of
from corefkit.backends.registry import Backend, find_backend
from corefkit.errors import CorefkitError, unknown
from corefkit.experiments.benchmarks import Benchmark, Benchmarks
from corefkit.experiments.fixed_systems import FixedSystem
from corefkit.experiments.recipe import Experiment
from corefkit.experiments.runs import Run
from corefkit.formats import ReadOptions
from corefkit.given import Given
from corefkit.models import SavedModel, Training
from corefkit.scoring import Match, Singletons

_SCORED_SPLITS = ("dev", "test")

Flags = list[tuple[str, str | None]]


class _System(NamedTuple):
    backend: Backend
    options: Any
    start: SavedModel | None


def applicable(experiments: Sequence[Experiment]) -> list[Experiment]:
    """Keep the experiments whose `needs` and `instead_of` hold on this machine."""
    kept = [
        each
        for each in experiments
        if (not each.needs or corpora.is_present(each.needs))
        and not (each.instead_of and corpora.is_present(each.instead_of))
    ]
    if not kept:
        raise CorefkitError(
            "there is nothing to run: the recipe has no experiment that applies here.\n"
            "Add one, or the corpus that one `needs`."
        )
    return kept


def plan(
    experiments: Sequence[Experiment], device: str, reading: ReadOptions, *, here: bool = True
) -> list[Run]:
    """Read every corpus and list each run once. If they run `here`, fetch every encoder too."""
    checked = [(each, _systems(each), list(map(Given.parse, each.given))) for each in experiments]
    benchmarks = Benchmarks(reading)
    runs: dict[str, Run] = {}
    devices: dict[object, str] = {}
    for experiment, systems, layers in checked:
        partitions: dict[object, str] = {}
        trains = any(system.backend.trains for system in systems)
        for benchmark in benchmarks.of(experiment, layers, trains=trains):
            tested, notes = benchmark.tested, benchmark.notes
            is_public = all(map(corpora.is_public, (benchmark.corpus, *benchmark.train)))
            # The first fold shows both what the data is and how it was divided.
            partition = partitions.setdefault(
                (benchmark.corpus, benchmark.split, benchmark.given),
                digest([tested, benchmark.data and benchmark.data.fingerprint]),
            )
            if absent := experiment.instead_of:
                notes.append(f"This experiment stands in for one on {absent}, which was not there.")
            for system, flags in _entrants(benchmark, systems, experiment, reading):
                if isinstance(system, FixedSystem):
                    trained_on = system.trained_on
                    runs_on = system.device(device) if here or not system.model else device
                else:
                    data = system.data
                    kind = (system.backend, system.options, data.language, data.annotator)
                    if kind not in devices:
                        devices[kind] = device_of(system.prepared(device)) if here else device
                    trained_on = "+".join(benchmark.train) or benchmark.corpus
                    runs_on = devices[kind]
                setting = {
                    "corpus": benchmark.corpus,
                    "split": benchmark.split,
                    "fold": benchmark.fold,
                    "train_corpus": trained_on,
                    "match": benchmark.match,
                    "singletons": benchmark.singletons,
                }
                saved = system.model if isinstance(system, FixedSystem) else None
                remarks = notes + (benchmark.calibration_notes(saved) if saved else [])
                command = _command(benchmark, flags, experiment, reading)
                run = Run(
                    system, benchmark.test, tested, partition, runs_on, setting, remarks, command,
                    is_public, experiment.name or dict(flags).get("--model"),
                )  # fmt: skip
                runs.setdefault(run.name, run)
    return list(runs.values())


def _entrants(
    benchmark: Benchmark, systems: Sequence[_System], experiment: Experiment, reading: ReadOptions
) -> Iterator[tuple[Training | FixedSystem, Flags]]:
    """Yield each system that is scored on the benchmark, with the flags that ask for it."""
    is_chosen = benchmark.train and experiment.hold_out != corpora.HELD_OUT_SHARE
    hold_out = experiment.hold_out if is_chosen else None
    # A corpus with no splits is scored whole unless something trains, so the command must too.
    is_drawn = benchmark.data and not benchmark.train and not corpora.named(benchmark.corpus)
    companion: Flags = [("--backend", "singletons")] if is_drawn else []
    given, annotator = ("--given", ",".join(benchmark.given.layers)), experiment.annotator
    for (backend, options, start), seed in product(systems, range(experiment.seeds)):
        if start:
            benchmark.check_unseen_by(start)
        preset, changes = shortest_request(options)
        flags: Flags = [
            *(("--train", each) for each in benchmark.train),
            ("--hold-out", str(hold_out) if hold_out else None),
            given,
            ("--annotator", annotator),
            ("--backend", backend.name),
            ("--init", str(start.name) if start else None),
            ("--preset", preset),
            *(("--set", each) for each in changes),
            ("--seeds", str(seed + 1) if seed else None),
        ]
        if benchmark.data and backend.trains:
            yield Training(backend, options, benchmark.data, seed, start, hold_out), flags
        else:
            layers = benchmark.given.with_parses(annotator)
            task = Task(layers, "", benchmark.singletons, seed, benchmark.match)
            model = SavedModel.untrained(backend, options, task, annotator)
            variant = ",".join(filter(None, [preset, *changes, annotator])) or "default"
            yield FixedSystem.of_model(model, variant), flags + companion
    for model in map(SavedModel.read, experiment.model):
        secrets = {
            k: v[0] for k, v in experiment.set.items() if k in marked(model.options, "secret")
        }
        system = FixedSystem.of_model(model.adjusted(secrets).portable(), f"model={model.name}")
        benchmark._replace(given=system.given).check()
        benchmark.check_unseen_by(model)
        yield system, [("--model", str(model.name)), *companion]
    if experiment.response and len(experiment.given) > 1:
        raise CorefkitError(
            "a response was made with one `given`, and its experiment has several.\n"
            "Give it an experiment of its own."
        )
    for path in experiment.response:
        flags = [given, ("--response", path), *companion]
        yield FixedSystem.of_response(path, benchmark.given, benchmark.test, reading), flags


def _systems(experiment: Experiment) -> list[_System]:
    """List an experiment's back-ends, each with the options, preset and `init` that fit it."""
    scored = experiment.backend or experiment.model or experiment.response
    axes = (experiment.corpus, experiment.split, experiment.given, scored)
    if min(experiment.seeds, experiment.folds) < 1 or not all(
        (*axes, experiment.preset, *experiment.set.values())
    ):
        raise CorefkitError(
            "there is nothing to run.\nGive at least one corpus, back-end, fold and seed."
        )
    if not 0 < experiment.hold_out < 1:
        raise CorefkitError(
            f"hold_out is {experiment.hold_out:g}, which is not a share.\n"
            "Give a number between 0 and 1, such as 0.05."
        )
    backends = list(map(find_backend, dict.fromkeys(experiment.backend)))
    keys = {backend: [each.name for each in fields(backend.options_class)] for backend in backends}
    secrets = [k for m in experiment.model for k in marked(SavedModel.read(m).options, "secret")]
    for kind, asked, known in (
        ("split to score", experiment.split, _SCORED_SPLITS),
        ("match", filter(None, [experiment.match]), get_args(Match)),
        ("setting for singletons", filter(None, [experiment.singletons]), get_args(Singletons)),
        ("option", experiment.set, [*chain(*keys.values(), secrets)]),
        ("preset", experiment.preset, ["default", *(n for b in backends for n in b.presets)]),
    ):
        if strangers := [name for name in asked if name not in known]:
            raise unknown(kind, strangers[0], known)
    init = SavedModel.read(experiment.init).portable() if experiment.init else None
    if init and backends and init.card.backend not in experiment.backend:
        init.continued_options(backends[0], {}, None)  # which says why not
    systems = []
    for backend, asked_preset in product(backends, experiment.preset):
        own = {key: values for key, values in experiment.set.items() if key in keys[backend]}
        preset = asked_preset if asked_preset in backend.presets else None
        start = init if init and init.card.backend == backend.name else None
        for values in product(*own.values()):
            chosen = dict(zip(own, values, strict=True))
            parse = partial(start.continued_options, backend) if start else backend.parse
            systems.append(_System(backend, parse(chosen, preset), start))
    return systems


def _command(benchmark: Benchmark, flags: Flags, asked: Experiment, reading: ReadOptions) -> str:
    """Write the command that repeats a run. `flags` ask for its system."""
    pairs = [
        ("--corpus", benchmark.corpus),
        ("--split", benchmark.split if benchmark.split != "test" else None),
        ("--folds", str(asked.folds) if asked.folds > 1 else None),
        ("--match", asked.match),
        ("--singletons", asked.singletons),
        ("--from", reading.format),
        ("--language", reading.language),
        *(("--reader", f"{key}={value}") for key, value in reading.reader.items()),
        *flags,
    ]
    words = [word for flag, value in pairs if value for word in (flag, value)]
    return shlex.join(["corefkit", "bench", *words, *["--skip-invalid"] * reading.skip_invalid])
