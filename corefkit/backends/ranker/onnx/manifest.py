"""A compiled ranker's folder, and how to tell that it is whole."""

from pathlib import Path
from typing import NamedTuple

from corefkit._util import Versions, file_digest, to_json, write_json
from corefkit.backends.ranker.inputs import Specials
from corefkit.backends.ranker.model import EncoderSpec

FOLDER = "compiled"  # within an exported model's
MANIFEST, EFFECTS = "manifest.json", "effects.npz"
ENCODER, READING = "encoder", "reading"  # graphs, beside one for each of the network's stages
VERSIONS = Versions("compiled model")


class Stamp(NamedTuple):
    size: int
    modified: int
    digest: str


class Manifest(NamedTuple):
    version: int
    source: str  # a hash of the weights and settings that it was made from
    encoder: EncoderSpec
    specials: Specials
    files: dict[str, Stamp]


def write_manifest(folder: Path, source: str, encoder: EncoderSpec, specials: Specials) -> None:
    files = {
        path.name: Stamp(path.stat().st_size, path.stat().st_mtime_ns, file_digest(path))
        for path in sorted(folder.iterdir())
    }
    manifest = Manifest(VERSIONS.latest, source, encoder, specials, files)
    write_json(folder / MANIFEST, to_json(manifest._asdict()))


def read_manifest(folder: Path) -> Manifest:
    """Raise OSError or ValueError if the folder is damaged. Only files since touched are read."""
    manifest = VERSIONS.read(Manifest, folder / MANIFEST, "version")
    for name, (size, modified, digest) in manifest.files.items():
        status = (path := folder / name).stat()
        if (status.st_size, status.st_mtime_ns) != (size, modified) and file_digest(path) != digest:
            raise ValueError(f"{path} has changed")
    return manifest
