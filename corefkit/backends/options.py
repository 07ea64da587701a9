"""A back-end's options: one frozen dataclass that serves `--set`, `--help` and the model folder."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field, fields
from itertools import product
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from corefkit._util import TYPE_NAMES, MismatchError, field_types, from_json, to_json
from corefkit.errors import CorefkitError, unknown

T = TypeVar("T")
Presets = Mapping[str, Mapping[str, object]]  # an options class may have these as `PRESETS`


def option(
    default: T,
    help: str = "",
    low: float = -math.inf,
    high: float = math.inf,
    *,
    adjustable: bool = False,
    path: bool = False,
    secret: bool = False,
    on_init: Literal["inherit", "fix", "reset"] = "inherit",
) -> T:
    """A field of a back-end's options, with its help text and, for a number, its inclusive limits.

    An `adjustable` option may be changed after training. A `path` may name a file or folder. A
    `secret` is written to no file, so it must be given again when the model is loaded.

    `on_init` is for training that continues from a model. The option defaults to that model's
    value (`inherit`), must keep that value (`fix`), or goes back to its own default (`reset`).
    """
    marks = {"adjustable": adjustable or secret, "path": path, "secret": secret, on_init: True}
    metadata = {"help": help, "limits": (low, high), **marks}
    return field(default=default, repr=not secret, metadata=metadata)


def redefault(parent: Any, name: str, default: T) -> T:
    """Copy the parent class's option, with another default."""
    return field(default=default, metadata=parent.__dataclass_fields__[name].metadata)


def marked(options: Any, mark: str) -> dict[str, Any]:
    """The values of the options that `option` has given this mark."""
    return {f.name: getattr(options, f.name) for f in fields(options) if f.metadata.get(mark)}


def storable(options: Any) -> dict[str, Any]:
    """Return all the options but the secrets, as JSON."""
    return {k: v for k, v in to_json(options).items() if k not in marked(options, "secret")}


def shortest_request(options: Any) -> tuple[str | None, list[str]]:
    """Find the preset, and the `--set` values beyond it, that give these options most briefly."""

    def beyond(preset: Mapping[str, object]) -> list[str]:
        values = ((f, getattr(options, f.name)) for f in fields(options) if f.name in public)
        return [f"{f.name}={as_typed(v)}" for f, v in values if v != preset.get(f.name, f.default)]

    public, presets = storable(options), getattr(options, "PRESETS", {})
    ways = [(None, beyond({})), *((name, beyond(each)) for name, each in presets.items())]
    return min(ways, key=lambda way: (len(way[1]) + bool(way[0]), len(way[1])))


def parse_options(kind: Any, values: Mapping[str, object], backend: str) -> Any:
    """Build the options class `kind`. Values may be text, as on the command line."""
    declared, parsed = {each.name: each for each in fields(kind)}, {}
    for key, raw in values.items():
        if key not in declared:
            raise unknown(f"{backend} option", key, declared)
        low, high = declared[key].metadata.get("limits", (-math.inf, math.inf))
        annotation = field_types(kind)[key]
        types = (
            get_args(annotation) if get_origin(annotation) in (Union, UnionType) else [annotation]
        )
        try:
            value = parsed[key] = _parse(types, raw)
            if type(value) in (int, float) and not (math.isfinite(value) and low <= value <= high):
                raise MismatchError
        except (MismatchError, OverflowError):
            wanted = " or ".join(_describe(each) for each in types if each is not NoneType)
            wanted += f", from {low:g}" * (low > -math.inf) + f" to {high:g}" * (high < math.inf)
            cause = f'the {backend} option {key} cannot be "{raw}".'
            raise CorefkitError(f"{cause}\nGive {wanted}.") from None
    return kind(**parsed)


def as_typed(value: object) -> str:
    """Spell a value as `--set` takes it."""
    return "auto" if value is None else value if isinstance(value, str) else json.dumps(value)


def _parse(types: Any, raw: object) -> Any:
    if raw == "auto" and NoneType in types:
        return None
    meanings = [raw]
    for decode in (json.loads, float) if isinstance(raw, str) else ():  # JSON has no ".5"
        with suppress(ValueError):
            meanings.append(decode(str(raw).lower()))
    for kind, meaning in product(sorted(types, key=lambda each: each is str), meanings):
        with suppress(MismatchError):
            return from_json(kind, meaning, "")
    raise MismatchError


def _describe(kind: Any) -> str:
    if get_origin(kind) is Literal:
        return " or ".join(map(str, get_args(kind)))
    return TYPE_NAMES.get(kind.__name__, "a value in JSON")
