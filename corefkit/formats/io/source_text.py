"""A file as every reader sees it."""

import io
import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import accumulate
from pathlib import PurePath
from types import MappingProxyType
from typing import Any, NamedTuple

from corefkit._util import note_input
from corefkit.document import Document
from corefkit.errors import FormatError, counted, place, some, unknown, warn
from corefkit.formats.io.decoding import decode
from corefkit.formats.io.input_files import STDIN, File, too_large
from corefkit.languages import language_code
from corefkit.text import from_text
from corefkit.text.dialogue import Turn
from corefkit.text.transcripts import labelled_turns

# Of one document's raw text. A character costs about 40 bytes to read, and more to predict.
MAX_CHARACTERS = 25_000_000
_MOST_MARKUP = 2**27  # bytes, each of which costs about ten to parse

_QUOTING = re.compile(r'^"#[^\t\n]*"\t*$|(?<![^\t\n])""""(?![^\t\n])', re.MULTILINE)
_QUOTED = re.compile(r'(?<![^\t])"((?:[^"\t]|"")+)"(?![^\t])')


class ReadOptions(NamedTuple):
    """What a user may say about the files. None leaves it to the file."""

    format: str | None = None
    language: str | None = None
    reader: Mapping[str, str] = MappingProxyType({})  # a project's own names for things
    skip_invalid: bool = False
    annotator: str | None = None  # whose tokens raw text gets
    fallback_language: str | None = None  # for raw text, in place of a guess
    response: bool = False  # where a file holds gold and predicted entities, take the predicted

    def names(self, key: str) -> list[str] | None:
        """The names in `--reader KEY=A,B`."""
        if key not in self.reader:
            return None
        return [name.strip() for name in self.reader[key].split(",") if name.strip()]

    @contextmanager
    def skippable(self, what: str) -> Iterator[None]:
        """With `skip_invalid`, a fault within leaves out only this document or file."""
        try:
            yield
        except FormatError as error:
            if not self.skip_invalid:
                raise
            warn(f"{place(error.path, error.line)}: {error.cause} The {what} is left out.")


@dataclass
class Faults:
    """Faults that readers got round. Each kind gets one warning, however many files have it."""

    places: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    names: dict[str, set[str]] = field(default_factory=dict)  # met, for each key of --reader

    def warn(self, options: ReadOptions) -> None:
        for key, met in self.names.items():
            if absent := [name for name in options.names(key) or () if name not in met]:
                others = met.difference(options.names(key) or ())
                if slip := next((n for n in absent if get_close_matches(n, others, 1, 0.8)), None):
                    raise unknown(f"name for --reader {key}", slip, sorted(met))
                warn(
                    f"--reader {key} names {some(absent)}, but the files have "
                    f"{some(sorted(met), 30) or 'none'}."
                )
        for (noun, what), places in self.places.items():
            more = ", the first here" if len(places) > 1 else ""
            warn(f"{places[0]}: {counted(len(places), noun)} {what}{more}.")


@dataclass(frozen=True)
class Source:
    file: File
    text: str
    name: str  # for a document that has none of its own
    options: ReadOptions
    faults: Faults
    lines_before: int = 0  # where the text is a piece of its file
    is_piece: bool = False
    memory: dict[str, Any] = field(default_factory=dict)  # a reader's, from piece to piece

    @classmethod
    def of(cls, file: File, name: str, options: ReadOptions, faults: Faults) -> "Source":
        note_input(file.path)
        text = decode(file.read(), file.path, options.reader.get("encoding"))
        return cls(file, text, name, options, faults)

    @classmethod
    def of_no_file(cls, name: str, options: ReadOptions) -> "Source":
        """Make the source of a record that is already in memory."""
        return cls(File(name, PurePath(), io.BytesIO), "", name, options, Faults())

    @cached_property
    def lines(self) -> list[str]:
        # Not splitlines(), which also breaks at characters that may stand inside a token.
        text = self.text.replace("\r\n", "\n").replace("\r", "\n")
        # Files joined end to end keep their byte order marks.
        return (text.replace("\n\ufeff", "\n") if "\ufeff" in text else text).split("\n")

    @cached_property
    def table_lines(self) -> list[str]:
        """The lines, less the quotes that a spreadsheet puts around cells."""
        if not re.search('"["#]', self.text) or not _QUOTING.search("\n".join(self.lines)):
            return self.lines
        return [_QUOTED.sub(lambda cell: cell[1].replace('""', '"'), line) for line in self.lines]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [end.end() for end in re.finditer(r"\r\n?|\n", self.text)]

    def line_at(self, position: int) -> int:
        return bisect_right(self._line_starts, position) + 1

    def next_number(self) -> int:
        """Count one more of the file's documents, from 1, however many pieces it is read in."""
        number: int = self.memory.get("documents", 0) + 1
        self.memory["documents"] = number
        return number

    def next_name(self) -> str:
        """Name the next document, in case it has no name: as the file, and then `file-2`."""
        number = self.next_number()
        return self.name if number == 1 else f"{self.name}-{number}"

    def text_language(self, declared: str | None = None) -> str | None:
        """The language in which to tokenise."""
        if declared and not self.options.language:
            language_code(declared)  # or spaCy would import any of its modules by that name
        return self.options.language or declared or self.options.fallback_language

    def raw_text(
        self,
        text: str,
        language: str | None = None,
        turns: Sequence[Turn] | None = None,
        markup: str | None = None,
    ) -> Document:
        self.check_size(len(text))
        is_prose = self.options.format == "text" or self.options.names("speaker") == []
        if turns is None and self.options.format == "dialogue":
            if not (turns := labelled_turns(text)):
                fix = 'Begin each turn as in "Ann: Hello."'
                raise self.error(None, "no line names a speaker.", fix)
        elif turns is None and is_prose:
            turns = ()
        language = self.text_language(language)
        markup = self.options.reader.get("markup", markup)
        return from_text(text, language, self.name, self.options.annotator, turns, markup)

    def check_size(self, characters: int) -> None:
        if characters > MAX_CHARACTERS:
            cause = f"a document is over the limit of {MAX_CHARACTERS:,} characters."
            raise self.error(None, cause, "Split it into several, such as a file for each chapter.")

    def check_unpacked(self, sizes: Iterable[int]) -> None:
        """Refuse a document whose markup, in these parts, would take gigabytes to parse."""
        limit = min(self.file.limit or _MOST_MARKUP, _MOST_MARKUP)
        if any(total > limit for total in accumulate(sizes)):
            raise too_large(self.file.path, limit)

    def neighbour(self, *paths: str) -> "Source | None":
        """The first of these files that exists, from this one's folder."""
        found = next(filter(None, map(self.file.neighbour, paths)), None)
        return found and Source.of(found, self.name, self.options, self.faults)

    def companion(self, what: str, *paths: str) -> "Source":
        """Find a neighbour without which this file means nothing, or fail."""
        if found := self.neighbour(*paths):
            return found
        if self.file.path == STDIN:
            cause = f"this format keeps its {what} in another file, which a pipe cannot bring."
            raise self.error(None, cause, "Give the path of the file or its folder, or pipe a zip.")
        cause = f"its {what} is missing: there is no {' or '.join(dict.fromkeys(paths))}."
        raise self.error(None, cause, "Put it there, and give the path of the file or its folder.")

    def names(self, key: str, present: Iterable[str] | None = None) -> list[str] | None:
        """The user's names for `key`. One that is `present` in no file gets a warning."""
        if present is not None:
            self.faults.names.setdefault(key, set()).update(present)
        return self.options.names(key)

    def error(self, line: int | None, cause: str, fix: str) -> FormatError:
        return FormatError(self.file.path, line and line + self.lines_before, cause, fix)

    def place(self, line: int) -> str:
        return place(self.file.path, line + self.lines_before)

    def unrecognised(self, what: str, key: str, found: Iterable[str]) -> FormatError:
        """The error for a project whose names are not the ones that were looked for."""
        names = sorted(set(found))
        cause = f"no {what} is recognised. The file has: {some(names, 30) or 'none'}."
        return self.error(None, cause, f"Name yours with --reader {key}={(names or ['NAME'])[0]}.")

    def warn_of(self, lines: Collection[int], noun: str, what: str) -> None:
        if lines:
            self.faults.places.setdefault((noun, what), []).extend(map(self.place, sorted(lines)))
