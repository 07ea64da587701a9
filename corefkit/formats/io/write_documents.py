"""Documents to a file, a folder or standard output, with a warning for each layer that is lost."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from corefkit._util import StrPath, check_vacant, check_writable, staged, write_text
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.formats import registry
from corefkit.formats.layers import IMPLIED_BY, LAYER_TESTS
from corefkit.formats.registry import Format

_GIVE_A_FOLDER = "Give a folder to write, with a name that has no ending"
_UNSAFE_IN_NAMES = re.compile(r'[%/\\:*?"<>|\x00-\x1f]|^\.')


class Output(NamedTuple):
    """A place to write. Making one checks it, so that a mistake shows before any long work."""

    path: Path | None  # None is standard output
    format: Format
    force: bool
    is_folder: bool = False

    @classmethod
    def checked(cls, path: StrPath, format: str | None, *, force: bool) -> "Output":
        if (typed := os.fspath(path)) == "-":
            return cls(None, registry.for_writing(format or "jsonl", "-"), force)
        chosen = registry.for_writing(format, typed)
        is_folder = _is_folder(typed, chosen)
        (_check_folder if is_folder else check_vacant)(Path(path), force=force)
        return cls(Path(path), chosen, force, is_folder)

    @property
    def lasting_path(self) -> Path | None:
        """None for a stream, which cannot be resumed."""
        path = self.path
        return None if not path or path.is_char_device() or path.is_fifo() else path

    def write(self, documents: Iterable[Document]) -> None:
        documents = _named_apart(_warning_of_losses(documents, self.format))
        if self.path and self.is_folder:
            self._write_folder(documents, self.path)
        elif self.format.write and self.path:
            write_text(self.path, self.format.write(documents))
        elif self.format.write:
            sys.stdout.writelines(self.format.write(documents))
        else:
            self._write_one(list(documents))

    def _files(self, document: Document) -> dict[str, str]:
        assert self.format.write_each
        return self.format.write_each(document)

    def check_count(self, documents: int) -> None:
        if not self.format.write and not self.is_folder and documents != 1:
            name = self.format.name
            cause = f"a {name} file holds one document, and there are {documents:,}."
            raise CorefkitError(f"{cause}\n{_GIVE_A_FOLDER}, and --to {name}.")

    def _write_one(self, documents: list[Document]) -> None:
        self.check_count(len(documents))
        name, fix = self.format.name, f"{_GIVE_A_FOLDER}."
        (_, main), *others = self._files(documents[0]).items()
        if self.path is None:
            if others:
                raise CorefkitError(f"{name} is several files, so it cannot be printed.\n{fix}")
            sys.stdout.write(main)
            return
        companions = {self.path.with_suffix(ending): text for ending, text in others}
        # The text that was annotated is often there already.
        companions = {
            p: t for p, t in companions.items() if not p.is_file() or p.read_bytes() != t.encode()
        }
        for path in companions:
            check_vacant(path, force=self.force)
        for path, text in (companions | {self.path: main}).items():
            write_text(path, [text])

    def _write_folder(self, documents: Iterable[Document], folder: Path) -> None:
        """Nothing reaches the folder until all is ready, and its other files are left alone."""
        with staged(folder, merge=True) as draft:
            draft.mkdir()
            for name, text in self.format.folder_files.items():
                if not (folder / name).exists():
                    write_text(draft / name, [text])
            for document in documents:
                stem = _UNSAFE_IN_NAMES.sub(lambda m: f"%{ord(m[0]):02X}", document.name) or "_"
                for ending, text in self._files(document).items():
                    write_text(draft / f"{stem}{ending}", [text])


def _is_folder(path: str, format: Format) -> bool:
    """A format that must have a file for each document needs no slash to ask for a folder."""
    if not format.write_each:
        return False
    is_asked = Path(path).is_dir() or path.endswith(("/", os.sep))
    return is_asked or not (format.write or registry.by_ending(path))


def _check_folder(folder: Path, *, force: bool) -> None:
    check_writable(folder / "file")
    if folder.exists() and any(folder.iterdir()) and not force:
        raise CorefkitError(f"{folder} is not empty.\nChoose another folder, or pass --force.")


def _warning_of_losses(documents: Iterable[Document], format: Format) -> Iterator[Document]:
    lost = ~format.keeps
    at_risk = [layer for layer in lost if layer not in IMPLIED_BY or IMPLIED_BY[layer] not in lost]
    for document in documents:
        for layer in [layer for layer in at_risk if LAYER_TESTS[layer][1](document)]:
            at_risk.remove(layer)
            warn(f"{format.name} cannot hold {LAYER_TESTS[layer][0]}; jsonl keeps everything.")
        yield document


def _named_apart(documents: Iterable[Document]) -> Iterator[Document]:
    """Documents from different places may share a name, which one file cannot hold twice."""
    taken: set[str] = set()
    for document in documents:
        name, copy = document.name, 1
        while name in taken:
            copy += 1
            name = f"{document.name}-{copy}"
        taken.add(name)
        if copy == 2:
            warn(f'several documents are named "{document.name}"; the later ones are numbered.')
        yield document if copy == 1 else replace(document, name=name)
