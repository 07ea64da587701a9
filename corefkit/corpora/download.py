"""Building a corpus's folder from its pinned addresses and checksums."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corefkit._util import check_writable, data_folder, staged, track
from corefkit.corpora.corpus import Corpus, PinnedFile
from corefkit.errors import CorefkitError

_TIMEOUT_SECONDS = 60
_GIT = "git:"


def fetch(corpus: Corpus) -> Path:
    """Download the files that are missing or damaged. The folder appears only when it is whole."""
    if corpus.folder:
        raise CorefkitError(
            f"{corpus.name} is read from {corpus.folder}, so there is nothing to fetch.\n"
            f'Use it by name: "corefkit data stats {corpus.name}".'
        )
    if corpus.obtain:
        raise CorefkitError(
            f"{corpus.name} cannot be fetched.\n"
            f'Get it from {corpus.obtain}, and run "corefkit data add {corpus.name} PATH".'
        )
    folder = data_folder() / corpus.name
    check_writable(folder)
    draft = folder if folder.exists() else folder.with_name(f".{corpus.name}.partial")
    for file in track(corpus.files, f"Fetching {corpus.name}"):
        _retrieve(file, draft / file.path)
    return draft.replace(folder)


def _retrieve(file: PinnedFile, target: Path) -> None:
    if not file.sha256.startswith(_GIT):
        _download(file.url, file.sha256, target)
    elif _git_hash(target) != file.sha256:  # which pooch cannot check
        with staged(target) as draft:
            _download(file.url, None, draft)
            if _git_hash(draft) != file.sha256:
                raise _not_pinned(file.url, "hash")


def _download(url: str, sha256: str | None, target: Path) -> None:
    import pooch

    try:
        with _silenced(pooch.get_logger()):
            downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
            pooch.retrieve(url, sha256, target.name, target.parent, downloader=downloader)
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"the server answered {status}" if status else error.strerror or "no connection"
        raise CorefkitError(
            f"cannot download {url}: {cause}.\n"
            "Check the network, and run the command again: it goes on from here."
        ) from error
    except ValueError as error:
        raise _not_pinned(url, "SHA-256") from error


def _not_pinned(url: str, checksum: str) -> CorefkitError:
    return CorefkitError(
        f"{url} is not the file that was pinned: its {checksum} differs.\n"
        "Run the command again. If it persists, check for a proxy that alters downloads."
    )


def _git_hash(path: Path) -> str | None:
    if not path.exists():
        return None
    content = path.read_bytes()
    return _GIT + hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@contextmanager
def _silenced(logger: logging.Logger) -> Iterator[None]:
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled
