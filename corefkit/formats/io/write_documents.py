"""Documents to a file, a folder or standard output, with a warning for each layer that is lost."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from corefkit._util import StrPath, digest, files, note_input, note_output
from corefkit._util.inputs import check_not_input, force_advice
from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.formats import registry
from corefkit.formats.layers import IMPLIED_BY, Layer
from corefkit.formats.raw.typed_fields import pyarrow, with_plain_fields
from corefkit.formats.registry import Format
from corefkit.rewriting import checked_probability

_GIVE_A_FOLDER = "Give a folder to write, with a name that has no ending"
_UNSAFE_IN_NAMES = re.compile(r'[%/\\:*?"<>|\x00-\x1f\ud800-\udc7f\udd00-\udfff]|^\.')
_LONGEST_STEM = 240  # bytes, which leaves room for an ending within the usual 255


class Output(NamedTuple):
    """A place to write. Making one checks it, so that a mistake shows before any long work."""

    path: Path | None  # None is standard output
    format: Format
    force: bool
    is_folder: bool = False

    @classmethod
    def checked(
        cls, path: StrPath, format: str | None, *, force: bool, inputs: Iterable[StrPath] = ()
    ) -> "Output":
        """`inputs` are what the user named to be read, which it must not replace."""
        typed = os.fspath(path)
        chosen = registry.for_writing(format or ("jsonl" if typed == "-" else None), typed)
        if chosen.name == "parquet":
            pyarrow()
        if typed == "-":
            if chosen.write_binary and (sys.stdout.isatty() or not hasattr(sys.stdout, "buffer")):
                raise CorefkitError(f"{chosen.name} is not text.\nName a file to write.")
            note_output(None)
            return cls(None, chosen, force)
        files.check_writable(Path(path))
        note_output(Path(path))
        for each in inputs:
            note_input(each)
        is_folder = _is_folder(typed, chosen)
        (_check_folder if is_folder else files.check_vacant)(Path(path), force=force)
        return cls(Path(path), chosen, force, is_folder)

    def resolving_from(self, min_probability: float | None) -> "Output":
        """Make it leave the names that are less likely than this out of resolved text."""
        if min_probability is None:
            return self
        if self.format.name not in ("resolved", "chunks"):
            raise CorefkitError(
                "--min-probability is for resolved text.\nAsk for that, or leave it out."
            )
        least = checked_probability(min_probability)
        return self._replace(format=self.format.writing_with(min_probability=least))

    @property
    def lasting_path(self) -> Path | None:
        """Its path, or None if it is a stream, which cannot be resumed."""
        return None if not self.path or files.is_stream(self.path) else self.path

    def write(self, documents: Iterable[Document]) -> None:
        documents = named_apart(_warning_of_losses(documents, self.format))
        if self.format.write_binary:
            printing = files.writing(Path("standard output"))
            with files.output(self.path) if self.path else printing as file:
                self.format.write_binary(documents, stream := file or sys.stdout.buffer)
                stream.flush()
            return
        documents = map(with_plain_fields, documents)
        if self.path and self.is_folder:
            self._write_folder(documents, self.path)
        elif self.format.write:
            files.write_text(self.path, self.format.write(documents))
        else:
            self._write_one(list(documents))

    def _files(self, document: Document) -> dict[str, str]:
        assert self.format.write_each
        return self.format.write_each(document)

    def _main_ending(self) -> str:
        return next(iter(self._files(Document("a", ("a",)))))

    def check_ahead(self, documents: int) -> None:
        """Once the input is read, fail now if this many documents could not be written."""
        if self.path and self.is_folder:
            self._check_no_inputs_in(self.path)
        if not (self.format.write or self.format.write_binary or self.is_folder) and documents != 1:
            name = self.format.name
            cause = f"a {name} file holds one document, and there are {documents:,}."
            raise CorefkitError(f"{cause}\n{_GIVE_A_FOLDER}, and --to {name}.")

    def _check_no_inputs_in(self, folder: Path) -> None:
        """Fail if the folder holds an input whose name ends as this format's files do."""
        ending = self._main_ending().lower()
        for file in folder.iterdir() if folder.is_dir() else ():
            if file.name.lower().endswith(ending) and file.is_file():
                check_not_input(file)

    def _write_one(self, documents: list[Document]) -> None:
        self.check_ahead(len(documents))
        name, fix = self.format.name, f"{_GIVE_A_FOLDER}."
        (_, main), *others = self._files(documents[0]).items()
        if self.path is None:
            if others:
                raise CorefkitError(f"{name} is several files, so it cannot be printed.\n{fix}")
            files.write_text(None, [main])
            return
        unpacked = self.path.with_suffix("") if self.path.suffix.lower() == ".gz" else self.path
        if (own := unpacked.suffix.lower()) in dict(others):
            raise CorefkitError(
                f"{name} writes a {own} file of its own beside {self.path}.\n"
                f"Give a name that ends in {self._main_ending()}."
            )
        companions = {unpacked.with_suffix(ending): text for ending, text in others}
        for path in companions:
            files.check_writable(path)
        # The text that was annotated is often there already.
        companions = {
            p: t for p, t in companions.items() if not p.is_file() or p.read_bytes() != t.encode()
        }
        for path in companions:
            files.check_vacant(path, force=self.force)
        for path, text in (companions | {self.path: main}).items():
            files.write_text(path, [text])

    def _write_folder(self, documents: Iterable[Document], folder: Path) -> None:
        """Nothing reaches the folder until all is ready, and its other files are left alone."""
        self._check_no_inputs_in(folder)
        with files.staged(folder, merge=True) as draft:
            draft.mkdir(exist_ok=True)
            for name, text in self.format.folder_files.items():
                if not (folder / name).exists():
                    files.write_text(draft / name, [text])
            taken: set[str] = set()
            for document in documents:
                stem = _stem(document.name, taken)
                for ending, text in self._files(document).items():
                    files.write_text(draft / f"{stem}{ending}", [text])


def _stem(name: str, taken: set[str]) -> str:
    """A file name that reads back as `name`, and that no file system takes for an earlier one."""

    def escaped(text: str) -> str:
        return "".join(f"%{byte:02X}" for byte in text.encode(errors="surrogatepass"))

    # macOS and Windows ignore case, and macOS how accents are stored, so letters are escaped too.
    name = name or "_"
    for count in range(len(name) + 1):
        stem = escaped(name[:count]) + _UNSAFE_IN_NAMES.sub(lambda m: escaped(m[0]), name[count:])
        if (folded := unicodedata.normalize("NFD", stem).casefold()) not in taken:
            break
    taken.add(folded)
    if len(whole := stem.encode(errors="replace")) > _LONGEST_STEM:
        stem = f"{whole[: _LONGEST_STEM - 17].decode(errors='ignore')}-{digest(name)}"
        warn("some documents' names are too long for a file's, and are shortened.")
    return stem


def _is_folder(path: str, format: Format) -> bool:
    """A format that must have a file for each document needs no slash to ask for a folder."""
    if not format.write_each:
        return False
    is_asked = Path(path).is_dir() or path.endswith(("/", os.sep))
    return is_asked or not (format.write or registry.by_ending(path))


def _check_folder(folder: Path, *, force: bool) -> None:
    files.check_writable(folder / "file")
    if folder.exists() and any(folder.iterdir()) and not force:
        raise CorefkitError(f"{folder} is not empty.\nChoose another folder{force_advice(folder)}")


def _warning_of_losses(documents: Iterable[Document], format: Format) -> Iterator[Document]:
    lost = [layer for layer in Layer if layer not in format.keeps]
    at_risk = [layer for layer in lost if IMPLIED_BY.get(layer) not in lost]
    for document in documents:
        for layer in [layer for layer in at_risk if layer.is_in(document)]:
            at_risk.remove(layer)
            warn(f"{format.name} cannot hold {layer.title}; jsonl keeps everything.")
        yield document


def named_apart(documents: Iterable[Document]) -> Iterator[Document]:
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
