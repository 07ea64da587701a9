"""A hash of source code, so that a result is never taken for that of edited code."""

import re
import sys
from functools import cache
from importlib.metadata import packages_distributions
from pathlib import Path

from corefkit._util.hashing import digest, file_digest

_PACKAGE = Path(__file__).parents[1]
_ONLY_SHOW_RESULTS = ("cli", "report", "integrations")


@cache
def code_digest(plugin: type | None) -> str:
    """Hash corefkit's files and a plug-in's, as they were when it was first used."""
    if plugin is None:
        paths = sorted(_PACKAGE.rglob("*.py"))
        rooms = ((path, path.relative_to(_PACKAGE).parts[0]) for path in paths)
        return digest([file_digest(path) for path, room in rooms if room not in _ONLY_SHOW_RESULTS])
    top, hashes = plugin.__module__.partition(".")[0], [code_digest(None)]
    module = sys.modules[top]
    places = [*getattr(module, "__path__", ()), getattr(module, "__file__", None) or top]
    home = Path(places[0]).parent
    # Among installed packages, what it imports from its neighbours is other people's code.
    owners = packages_distributions() if home.name.endswith("-packages") else {}
    names = [top]
    for name in names:  # which grows by the modules of its own that it imports
        for path in [home / f"{name}.py", *sorted((home / name).rglob("*"))]:
            if path.is_file() and path.suffix != ".pyc":
                hashes.append(file_digest(path))
                imported = sorted(_imports(path).difference(names, ["corefkit"]))
                names += [each for each in imported if owners.get(each) == owners.get(top)]
    return digest(hashes)


def _imports(path: Path) -> set[str]:
    lines = path.read_text("utf-8", errors="replace") if path.suffix == ".py" else ""
    found = re.findall(r"^\s*(?:from (\w+)|import ([\w., ]+))", lines, re.MULTILINE)
    return {name for line in found for name in re.findall(r"(?:^|, *)(\w+)", "".join(line))}
