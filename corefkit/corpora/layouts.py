"""Which files of a release are the corpus, and in which split. Releases hold much else beside."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path, PurePath

from corefkit import formats
from corefkit.corpora.corpus import Corpus, Entry
from corefkit.errors import CorefkitError, counted, some, warn
from corefkit.formats import FORMATS, File, ReadOptions
from corefkit.formats.standoff.masxml import GOLD, SILVER

_SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "dev"),
    "test": "test",
}
_COREFUD_FILE = re.compile(r"([a-z]{2,3}_\w+)-corefud-(?:mini)?(train|dev|test)\.conllu(\.gz)?")
GOLEM_LANGUAGES = {
    "chinese": "zh", "dutch": "nl", "english": "en", "indonesian": "id", "italian": "it",
    "korean": "ko", "spanish": "es",
}  # fmt: skip


class NotThereError(CorefkitError):
    """A folder holds none of the corpus's files."""


def by_paths(corpus: Corpus, folder: Path) -> list[Entry]:
    """Take every file, in the split that its path names."""
    return [
        Entry(found, (split_in(found[0].relative),))
        for found in formats.find(folder, corpus.reading)
    ]


def by_names(*endings: str, preferring: str = "") -> Callable[[Corpus, Path], list[Entry]]:
    """Take the documents of the split list, wherever they lie, by the first ending that occurs.

    Of several files of one name, that with `preferring` in its path is taken.
    """

    def layout(corpus: Corpus, folder: Path) -> list[Entry]:
        files, splits = _files(folder), corpus.splits
        files.sort(key=lambda file: preferring in file.relative.parts)
        candidates = (
            {f.relative.name[: -len(ending)]: f for f in _ending(files, ending)}
            for ending in endings
        )
        named = next((each for each in candidates if each.keys() & splits.keys()), None)
        if named is None:
            raise _not_there(corpus, folder, f"{next(iter(splits))}{endings[0]}")
        if strangers := sorted(named.keys() - splits.keys()):
            warn(
                f"{folder}: {counted(len(strangers), 'file')} not in {corpus.name} left out: "
                f"{some(strangers)}."
            )
        if corpus.folder and (missing := sorted(splits.keys() - named.keys())):
            warn(
                f"{folder} lacks {counted(len(missing), 'document')} of {corpus.name}'s splits, so "
                f"scores may not be comparable: {some(missing)}."
            )
        return [Entry((named[name], None), splits[name]) for name in splits if name in named]

    return layout


def by_files(format: str, splits: Mapping[str, str]) -> Callable[[Corpus, Path], list[Entry]]:
    """Take the files that `splits` names, wherever they lie, packed or not.

    Of several files of one name, that nearest the top is taken.
    """

    def layout(corpus: Corpus, folder: Path) -> list[Entry]:
        files = _files(folder) or [formats.find(folder, ReadOptions())[0][0]]
        files.sort(key=lambda file: -len(file.relative.parts))
        named = {file.relative.name.removesuffix(".gz"): file for file in files}
        if not named.keys() & splits.keys():
            raise _not_there(corpus, folder, next(iter(splits)))
        if corpus.folder and (missing := [name for name in splits if name not in named]):
            warn(
                f"{folder} lacks {counted(len(missing), 'file')} of {corpus.name}: {some(missing)}."
            )
        return [
            Entry((named[name], FORMATS[format]), (split,))
            for name, split in splits.items()
            if name in named
        ]

    return layout


def treebanks(folder: Path) -> list[str]:
    """List a CorefUD release's treebanks, such as `en_gum`, or none if it has other CoNLL-U."""
    names = (file.relative.name for file in _files(folder))
    found = [_COREFUD_FILE.fullmatch(name) for name in names if ".conllu" in name]
    return sorted({each[1] for each in found if each}) if all(found) else []


def corefud(chosen: Sequence[str], corpus: Corpus, folder: Path) -> list[Entry]:
    """Take the `chosen` treebanks of a CorefUD release."""
    entries = [
        Entry((file, FORMATS["conllu"]), (found[2],))
        for file in _files(folder)
        if (found := _COREFUD_FILE.fullmatch(file.relative.name)) and found[1] in chosen
    ]
    if not entries:
        raise _not_there(corpus, folder, f"{chosen[0]}-corefud-train.conllu")
    return entries


def ancora(corpus: Corpus, folder: Path) -> list[Entry]:
    """Divide CorefUD's dev file by document. The whole treebank is another corpus."""
    name, files = "es_ancora-corefud-dev.conllu", _files(folder)
    dev = _ending(files, name)
    if not dev or _ending(files, "-corefud-train.conllu"):
        raise _not_there(corpus, folder, f"{name}, with no training file")
    found = dev[0], FORMATS["conllu"]
    return [Entry(found, splits, document=each) for each, splits in corpus.splits.items()]


def golem(corpus: Corpus, folder: Path) -> list[Entry]:
    """Take each language's dev file as the test split, since nothing is tuned on them."""
    files = {golem_language(f): f for f in _files(folder) if f.relative.name == "dev.conllu"}
    if not (chosen := [files[name] for name in GOLEM_LANGUAGES if name in files]):
        raise _not_there(corpus, folder, "dutch/dev.conllu")
    return [Entry((file, FORMATS["conllu"]), ("test",)) for file in chosen]


def golem_language(file: File) -> str:
    return next((part for part in file.relative.parts if part in GOLEM_LANGUAGES), "")


def conll2012(corpus: Corpus, folder: Path) -> list[Entry]:
    """Take version 4's English gold files, and not their automatic twins or the other languages."""
    files = [
        f for f in _files(folder) if not {"chinese", "arabic", "v9", "v12"} & {*f.relative.parts}
    ]
    # Skeletons alone are read too, for the reader's error that says how to get the words.
    chosen = _ending(files, ".v4_gold_conll") or _ending(files, "gold_skel")
    if not chosen:
        raise _not_there(
            corpus, folder, "v4/data/train/data/english/annotations/**/*.v4_gold_conll"
        )
    return [Entry((file, FORMATS["conll"]), (_required_split(file),)) for file in chosen]


def crac2018(corpus: Corpus, folder: Path) -> list[Entry]:
    """Take ARRAU's RST part, in MMAX2 if that is there, and else in the shared task's columns."""
    files = _files(folder)
    files = [file for file in files if "rst_dtreebank" in str(file.relative).lower()] or files
    chosen = _ending(files, ".mmax") or _ending(files, ".conll") or _ending(files, ".crac")
    if not chosen:
        raise _not_there(corpus, folder, "RST_DTreeBank/train/MMAX/*.mmax or train/*.CONLL")
    return [Entry((file, None), (_required_split(file),)) for file in chosen]


def phrase_detectives(corpus: Corpus, folder: Path) -> list[Entry]:
    """What the experts annotated is the test split; the rest has silver labels, for training."""
    files = [f for f in _ending(_files(folder), ".xml") if formats.guess(f) is FORMATS["masxml"]]
    if not files:
        raise _not_there(corpus, folder, "*-game.xml")
    gold = _containing(files, f'user_id="{GOLD}"') or _containing(files, 'mode="e"')
    gold_names = {file.stem: file for file in gold}
    entries = [Entry((file, FORMATS["masxml"]), ("test",)) for file in gold_names.values()]
    for file in {file.stem: file for file in files if file.stem not in gold_names}.values():
        split = "dev" if split_in(file.relative) == "dev" else "train"
        entries.append(Entry((file, FORMATS["masxml"]), (split,), SILVER))
    return entries


def split_in(path: PurePath, default: str | None = "train") -> str | None:
    """The split that a path names, as `dev/a.conll` and `en_gum-dev.conllu` do."""
    pieces = (piece for part in path.parts for piece in part.lower().split("."))
    names = [re.split("[-_ ]", piece.rstrip("0123456789-_ "))[-1] for piece in pieces]
    return next((_SPLIT_WORDS[name] for name in names if name in _SPLIT_WORDS), default)


def _required_split(file: File) -> str:
    if split := split_in(file.relative.parent, None):
        return split
    raise CorefkitError(
        f"{file.path} is not under a train, dev or test folder.\nGive the folder that holds those."
    )


def _files(folder: Path) -> list[File]:
    return formats.listing(folder) or []


def _ending(files: Iterable[File], ending: str) -> list[File]:
    return [file for file in files if file.path.lower().endswith(ending)]


def _containing(files: Iterable[File], text: str) -> list[File]:
    return [file for file in files if text.encode() in file.read()]


def _not_there(corpus: Corpus, folder: Path, example: str) -> NotThereError:
    return NotThereError(
        f"{folder} does not hold {corpus.name}.\n"
        f"Give the folder or zip that has files like {example}."
    )
