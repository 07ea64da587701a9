"""Typed values to and from plain JSON, and the versions of what is stored.

People can edit stored files, so msgspec checks every value. It has named tuples only as lists, and
our formats have them as objects, so records are taken apart and put together here.
"""

import dataclasses
import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast, get_args, get_origin, get_type_hints

import msgspec

from corefkit.errors import FormatError

T = TypeVar("T")
Migration = Callable[[dict[str, Any]], dict[str, Any]]

TYPE_NAMES = {
    "str": "text", "int": "a whole number", "float": "a number", "bool": "true or false",
    "array": "a list", "object": "an object", "|": "or",
}  # fmt: skip


class MismatchError(ValueError):
    """A value that is not of the type declared for it."""


class Versions(NamedTuple):
    """A stored format's history. Each migration turns one version into the next, from 1."""

    noun: str
    migrations: Sequence[Migration] = ()

    @property
    def latest(self) -> int:
        return len(self.migrations) + 1

    def upgraded(self, value: Mapping[str, Any], version: object, path: object) -> dict[str, Any]:
        if (number := from_json(int, version, "the version")) > self.latest:
            cause = f"the {self.noun} is in version {number}; this corefkit reads {self.latest}."
            raise FormatError(str(path), None, cause, "Upgrade corefkit.")
        for migrate in self.migrations[number - 1 :]:
            value = migrate(dict(value))
        return dict(value)

    def read(self, kind: type[T], path: Path, key: str) -> T:
        """The record in a JSON file, whose version is under `key`. If damaged, a ValueError."""
        value = from_json(dict[str, Any], json.loads(path.read_bytes()), f"the {self.noun}")
        value = self.upgraded(value, value.get(key), path) | {key: self.latest}
        return from_json(kind, value, f"the {self.noun}")


def to_json(value: Any) -> Any:
    """A named tuple with defaults becomes an object without them, and any other tuple a list."""
    if dataclasses.is_dataclass(value):
        return {f.name: to_json(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if defaults := getattr(value, "_field_defaults", None):
        items = value._asdict().items()
        return {k: to_json(v) for k, v in items if k not in defaults or v != defaults[k]}
    if isinstance(value, tuple | list):
        return [item if type(item) is str else to_json(item) for item in value]
    return {k: to_json(v) for k, v in value.items()} if isinstance(value, Mapping) else value


def from_json(kind: type[T], value: object, where: str) -> T:
    """`value` as a `kind`. `where` names it in the error. Unknown keys of a record are ignored."""
    if isinstance(value, dict) and (types := field_types(cast(Any, kind))):
        parts = {k: from_json(t, value[k], f"{where}.{k}") for k, t in types.items() if k in value}
        try:
            return kind(**parts)
        except TypeError:
            raise MismatchError(f"{where} needs {', '.join(types)}") from None
    origin, item = get_origin(kind), [*get_args(kind), None][0]
    if isinstance(value, list) and origin in (list, tuple) and field_types(item):
        items = (from_json(cast(Any, item), v, f"{where}[{n}]") for n, v in enumerate(value))
        return cast(T, origin(items))
    try:
        return msgspec.convert(value, kind, strict=False)  # data frames write 2 as 2.0
    except (msgspec.ValidationError, ValueError) as error:
        cause, _, place = str(error).replace("`", "").partition(" - at $")
        cause = re.sub(r"\w+|\|", lambda word: TYPE_NAMES.get(word[0], word[0]), cause)
        cause = re.sub("^Expected (.*), got", r" should have \1 where it has", cause)
        raise MismatchError(f"{where}{place}{':' * (cause[0] != ' ')} {cause.strip()}") from None


@cache
def field_types(kind: Any) -> dict[str, Any]:
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    return get_type_hints(kind) if is_record else {}
