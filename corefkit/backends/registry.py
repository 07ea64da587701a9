"""Every back-end by name. Each is imported only when used, and its options on their own."""

from collections.abc import Mapping
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, NamedTuple

from corefkit.backends.options import parse_options
from corefkit.backends.protocol import DEVICES, Model, Task
from corefkit.errors import unknown

ENTRY_POINT_GROUP = "corefkit.backends"


class Backend(NamedTuple):
    name: str
    model: str  # module:class
    options: str

    @property
    def options_class(self) -> Any:
        return resolve_name(self.options)

    def parse(self, values: Mapping[str, object]) -> Any:
        return parse_options(self.options_class, values, self.name)

    def build(self, options: Any, task: Task, device: str) -> Model:
        if device not in DEVICES:
            raise unknown("device", device, DEVICES)
        model: Model = resolve_name(self.model)(options, task, device)
        return model


_PAIRS, _RANKER = "corefkit.backends.pairwise", "corefkit.backends.ranker"
BUILT_IN = (
    Backend("pairwise-svm", f"{_PAIRS}.model:PairwiseSvm", f"{_PAIRS}.options:SvmOptions"),
    Backend("cluster-rank", f"{_RANKER}.model:ClusterRanker", f"{_RANKER}.options:RankerOptions"),
    Backend("singletons", f"{_PAIRS}.baselines:Singletons", f"{_PAIRS}.options:MentionOptions"),
    Backend("string-match", f"{_PAIRS}.baselines:StringMatch", f"{_PAIRS}.options:MentionOptions"),
)


def backends() -> dict[str, Backend]:
    """Ours, then other packages', whose entry point is a model class that has `Options`."""
    found = {backend.name: backend for backend in BUILT_IN}
    for point in entry_points(group=ENTRY_POINT_GROUP):
        found.setdefault(point.name, Backend(point.name, point.value, f"{point.value}.Options"))
    return found


def find_backend(name: str) -> Backend:
    known = backends()
    if name not in known:
        raise unknown("back-end", name, known)
    return known[name]
