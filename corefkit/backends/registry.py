"""Every back-end by name. Each is imported only when used, and its options on their own."""

from collections.abc import Mapping
from dataclasses import make_dataclass
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, NamedTuple

from corefkit._util import Versions, code_digest
from corefkit.backends.options import Presets, parse_options
from corefkit.backends.protocol import DEVICES, Predictor, Task
from corefkit.errors import CorefkitError, reason, unknown

ENTRY_POINT_GROUP = "corefkit.backends"
_NoOptions = make_dataclass("Options", [], frozen=True)


class Backend(NamedTuple):
    name: str
    model: str | type  # a class, or module:class
    options: str | None = None  # for ours. A plug-in's are its class's `Options`
    is_default: bool = False  # in a bare `bench`
    is_baseline: bool = False

    @property
    def model_class(self) -> Any:
        try:
            return resolve_name(self.model) if isinstance(self.model, str) else self.model
        except (Exception, SystemExit) as error:  # a plug-in's module may do anything
            raise CorefkitError(
                f'the back-end "{self.name}" cannot be imported: {reason(error)}.\n'
                f"Mend or uninstall the package that has {self.model}."
            ) from error

    @property
    def options_class(self) -> Any:
        if self.options:
            return resolve_name(self.options)
        return getattr(self.model_class, "Options", _NoOptions)

    @property
    def presets(self) -> Presets:
        return {"default": {}, **getattr(self.options_class, "PRESETS", {})}

    @property
    def trains(self) -> bool:
        return bool(self.options) or hasattr(self.model_class, "fit")

    @property
    def code(self) -> str:
        """A hash of the source code that its answers depend on."""
        return code_digest(None if self.options else self.model_class)

    @property
    def state_versions(self) -> Versions:
        return Versions(f"state of {self.name}", getattr(self.model_class, "STATE_MIGRATIONS", ()))

    def parse(
        self,
        values: Mapping[str, object],
        preset: str | None = None,
        inherited: Mapping[str, object] | None = None,
    ) -> Any:
        if preset is not None and preset not in self.presets:
            raise unknown(f"{self.name} preset", preset, self.presets)
        base = {**(inherited or {}), **self.presets[preset or "default"]}
        return parse_options(self.options_class, {**base, **values}, self.name)

    def build(self, options: Any, task: Task, device: str) -> Predictor:
        if device not in DEVICES:
            raise unknown("device", device, DEVICES)
        kind = self.model_class
        model: Predictor = (
            kind() if kind.__init__ is object.__init__ else kind(options, task, device)
        )
        return model


def _ours(name: str, model: str, options: str, **marks: bool) -> Backend:
    return Backend(name, f"corefkit.backends.{model}", f"corefkit.backends.{options}", **marks)


_PAIRS, _RANKER = "pairwise.backend:PairModel", "ranker.backend:ClusterRanker"
_BASELINE = {"is_default": True, "is_baseline": True}
BUILT_IN = (
    _ours("pairwise-svm", _PAIRS, "pairwise.options:SvmOptions", is_default=True),
    _ours("pairwise-ocsvm", _PAIRS, "pairwise.options:OneClassOptions"),
    _ours("pairwise-tree", _PAIRS, "pairwise.options:TreeOptions"),
    _ours("pairwise-nb", _PAIRS, "pairwise.options:BayesOptions"),
    _ours("pairwise-lgbm", _PAIRS, "pairwise.options:BoostingOptions"),
    _ours("cluster-rank", _RANKER, "ranker.options:RankerOptions", is_default=True),
    _ours("singletons", "baselines:Singletons", "pairwise.options:MentionOptions", **_BASELINE),
    _ours("string-match", "baselines:StringMatch", "pairwise.options:MentionOptions", **_BASELINE),
)
UNDER_TEST: dict[str, Backend] = {}  # classes that `check_backend` was given


def backends() -> dict[str, Backend]:
    """List our back-ends and then other packages', without importing any."""
    found = {backend.name: backend for backend in BUILT_IN} | UNDER_TEST
    for point in entry_points(group=ENTRY_POINT_GROUP):
        found.setdefault(point.name, Backend(point.name, point.value))
    return found


def find_backend(name: str) -> Backend:
    known = {backend.name: backend for backend in BUILT_IN} | UNDER_TEST
    if name not in known and name not in (known := backends()):  # which reads every package
        raise unknown("back-end", name, known)
    return known[name]
