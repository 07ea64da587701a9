"""A back-end's options: one frozen dataclass that serves `--set`, `--help` and the model folder."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import field, fields
from typing import Any, TypeVar

from corefkit._util.schema import MismatchError, convert, describe, field_types
from corefkit.errors import CorefkitError, unknown

T = TypeVar("T")
Presets = Mapping[str, Mapping[str, object]]  # an options class may have these as `PRESETS`


def option(
    default: T,
    help: str,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    adjustable: bool = False,
    path: bool = False,
) -> T:
    """A field with its help text and, for a number, its inclusive limits.

    An adjustable option may be changed after training. A `path` may name a file or folder.
    """
    metadata = {"help": help, "limits": (low, high), "adjustable": adjustable, "path": path}
    return field(default=default, metadata=metadata)


def redefault(parent: Any, name: str, default: T) -> T:
    """The parent class's option, with another default."""
    [inherited] = [each for each in fields(parent) if each.name == name]
    return field(default=default, metadata=inherited.metadata)


def presets(kind: Any) -> Presets:
    return {"default": {}, **getattr(kind, "PRESETS", {})}


def settings(options: Any) -> tuple[str | None, list[str]]:
    """The shortest way to ask for these options: a preset, and what `--set` must add to it."""

    def beyond(preset: Mapping[str, object]) -> list[str]:
        values = ((each, getattr(options, each.name)) for each in fields(options))
        return [f"{f.name}={show(v)}" for f, v in values if v != preset.get(f.name, f.default)]

    ways = [(None, beyond({})), *((name, beyond(each)) for name, each in presets(options).items())]
    return min(ways, key=lambda way: (len(way[1]) + bool(way[0]), len(way[1])))


def parse_options(kind: Any, values: Mapping[str, object], backend: str) -> Any:
    """An instance of the options class `kind`. Values may be text, as on the command line."""
    declared = {each.name: each for each in fields(kind)}
    parsed = {}
    for key, raw in values.items():
        if key not in declared:
            raise unknown(f"{backend} option", key, declared)
        low, high = declared[key].metadata.get("limits", (-math.inf, math.inf))
        annotation = field_types(kind)[key]
        try:
            value = parsed[key] = _parse(annotation, raw)
            if isinstance(value, int | float) and not (
                math.isfinite(value) and low <= value <= high
            ):
                raise MismatchError
        except MismatchError:
            limits = (f", from {low:g}" if low > -math.inf else "") + (
                f" to {high:g}" if high < math.inf else ""
            )
            raise CorefkitError(
                f'the {backend} option {key} cannot be "{raw}".\n'
                f"Give {describe(annotation)}{limits}."
            ) from None
    return kind(**parsed)


def check_adjustable(options: Any, keys: Iterable[str]) -> None:
    adjustable = [each.name for each in fields(options) if each.metadata.get("adjustable")]
    for key in keys:
        if key not in adjustable:
            raise CorefkitError(
                f"the option {key} is fixed once a model is trained.\n"
                f"Train with it instead. These can be set now: {', '.join(adjustable) or 'none'}."
            )


def named_paths(options: Any) -> list[str]:
    values = (getattr(options, each.name) for each in fields(options) if each.metadata.get("path"))
    return list(filter(None, values))


def describe_options(kind: Any) -> list[tuple[str, str]]:
    """`key=default` and its help, for each option."""
    return [(f"{f.name}={show(f.default)}", f.metadata.get("help", "")) for f in fields(kind)]


def show(value: object) -> str:
    """As `--set` takes it."""
    return "auto" if value is None else value if isinstance(value, str) else json.dumps(value)


def _parse(annotation: Any, raw: object) -> object:
    readings = [raw]
    if isinstance(raw, str):
        try:
            readings.insert(0, None if raw == "auto" else json.loads(raw.lower()))
        except ValueError:
            readings.append(_number(raw))
    for reading in readings:
        try:
            return convert(annotation, reading, "")
        except MismatchError:
            continue
    raise MismatchError


def _number(text: str) -> float | str:
    try:
        return float(text)  # JSON has no ".5"
    except ValueError:
        return text
