"""Typed values to and from plain JSON, checked against their annotations.

Stored models, options and JSON Lines all come from files that people can edit, so nothing is taken
on trust. Records are named tuples or dataclasses; a field at its default is left out.
"""

import dataclasses
import json
import types
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from corefkit.errors import FormatError

T = TypeVar("T")

_PLAIN_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}


class MismatchError(ValueError):
    """A value that is not of the type declared for it."""


def to_json(value: Any) -> Any:
    """Records that have defaults become objects, and other tuples lists."""
    if type(value) in _PLAIN_NAMES:
        return value
    if dataclasses.is_dataclass(value):
        return {f.name: to_json(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if defaults := getattr(value, "_field_defaults", None):
        items = value._asdict().items()
        return {k: to_json(v) for k, v in items if k not in defaults or v != defaults[k]}
    if isinstance(value, tuple | list):
        return [to_json(item) for item in value]
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    return value


def from_json(kind: type[T], value: object, where: str) -> T:
    """`value` as a `kind`. `where` names it in the error. Unknown keys of a record are ignored."""
    return cast(T, convert(kind, value, where))


def read_versioned(kind: type[T], path: Path, noun: str, key: str, latest: int) -> T:
    """A stored record, whose version is under `key`. A damaged one is a ValueError."""
    value = from_json(dict[str, Any], json.loads(path.read_bytes()), f"the {noun}")
    if (version := from_json(int, value.get(key), key)) > latest:
        cause = f"the {noun} is in format {version}; this corefkit reads {latest}."
        raise FormatError(str(path), None, cause, "Upgrade corefkit.")
    return from_json(kind, value, f"the {noun}")


def convert(kind: Any, value: Any, where: str) -> Any:
    """As `from_json`, for any annotation."""
    if kind is Any or (type(value) is kind and kind in _PLAIN_NAMES):
        return value
    origin, arguments, plain_items = _analysed(kind)
    if plain_items and type(value) is list and plain_items.issuperset(map(type, value)):
        return origin(value)  # as for tokens, of which there are a great many
    if (kind is types.NoneType and value is None) or (origin is Literal and value in arguments):
        return value
    if kind is float and type(value) is int:
        return float(value)
    if kind is int and type(value) is float and value.is_integer():  # as data frames write them
        return int(value)
    if origin in (Union, types.UnionType):
        return _convert_union(kind, value, where)
    if origin in (tuple, list) and isinstance(value, list | tuple):
        kinds = arguments[:1] * len(value) if origin is list or ... in arguments else arguments
        if len(kinds) == len(value):
            items = enumerate(zip(kinds, value, strict=True))
            return origin(convert(k, item, f"{where}[{n}]") for n, (k, item) in items)
    if origin in (dict, Mapping) and isinstance(value, dict):
        return {key: convert(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    if fields := field_types(kind):
        if isinstance(value, list) and len(value) == len(fields):
            value = dict(zip(fields, value, strict=True))
        if isinstance(value, dict):
            parts = {
                k: convert(t, value[k], f"{where}.{k}") for k, t in fields.items() if k in value
            }
            try:
                return kind(**parts)
            except TypeError:
                raise MismatchError(f"{where} needs {', '.join(fields)}") from None
    raise _mismatch(kind, value, where)


@cache
def _analysed(kind: Any) -> tuple[Any, tuple[Any, ...], frozenset[type]]:
    """Its origin and arguments, and if it is a sequence, the types of item that need no work."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is not list and not (origin is tuple and ... in arguments):
        return origin, arguments, frozenset()
    item = arguments[0]
    kinds = get_args(item) if get_origin(item) in (Union, types.UnionType) else [item]
    return origin, arguments, frozenset(kinds) & {str, int, float, bool, types.NoneType}


@cache
def field_types(kind: Any) -> dict[str, Any]:
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    return get_type_hints(kind) if is_record else {}


def describe(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin in (Union, types.UnionType):
        return " or ".join(describe(each) for each in arguments if each is not types.NoneType)
    if fields := field_types(kind):
        return f"[{', '.join(fields)}]"
    if origin is tuple and ... not in arguments:
        return f"a list of {len(arguments)}"
    return _PLAIN_NAMES.get(kind, "a list" if origin in (tuple, list) else "an object")


def _convert_union(kind: Any, value: Any, where: str) -> Any:
    alternatives = [each for each in get_args(kind) if each is not types.NoneType]
    if len(alternatives) == 1 and value is not None:
        return convert(alternatives[0], value, where)  # its own error says more
    for alternative in get_args(kind):
        try:
            return convert(alternative, value, where)
        except MismatchError:
            continue
    raise _mismatch(kind, value, where)


def _mismatch(kind: Any, value: object, where: str) -> MismatchError:
    return MismatchError(f"{where} should have {describe(kind)} where it has {value!r:.40}")
