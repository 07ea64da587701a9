import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import corefkit
from corefkit import cli

os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run side by side
os.environ.setdefault("COREFKIT_TEST_OFFLINE", os.environ.get("HF_HUB_OFFLINE", "0"))
os.environ["HF_HUB_OFFLINE"] = "1"  # which the hub's client reads as it is imported

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=100, database=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="needs the reference data in ../shared"
)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs an NVIDIA GPU")


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """No test sees the user's corpora and caches. Workers share what they compile."""
    cache, own = tmp_path_factory.mktemp("cache"), tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        (shared := own.with_name("compiled")).mkdir(exist_ok=True)
        with contextlib.suppress(OSError):  # Windows may not allow a link
            (cache / "compiled").symlink_to(shared)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COREFKIT_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("COREFKIT_CACHE", str(cache))
        yield


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder, and an empty data folder."""
    (work := tmp_path / "work").mkdir()
    monkeypatch.chdir(work)
    monkeypatch.setenv("COREFKIT_DATA", str(tmp_path / "data"))
    return work


@pytest.fixture
def command(here, capsys):
    """Runs a command line, and returns its status, output and messages."""

    def run(*arguments):
        capsys.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def sample():
    return {split: corefkit.read(f"sample:{split}") for split in ("train", "dev", "test")}


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, sample):
    from tests.tiny_encoder import build

    return build(tmp_path_factory.mktemp("encoder"), sample["train"], seed=0)


@pytest.fixture(scope="session")
def quick(encoder):
    """Options under which each back-end trains in seconds."""
    ranker = {"width": 32, "hidden": 32, "max_span": 6, "window": 60, "overlap": 10}
    schedule = {"epochs": 6, "learning_rate": 0.01, "dropout": 0.1}
    return {
        "pairwise-svm": {"components": 60, "pairs": 5000, "max_span": 6},
        "pairwise-ocsvm": {"components": 60, "max_span": 6},
        "pairwise-tree": {"pairs": 5000, "max_span": 6},
        "pairwise-nb": {"pairs": 5000, "max_span": 6},
        "pairwise-lgbm": {"trees": 30, "leaves": 15, "pairs": 5000, "max_span": 6},
        "cluster-rank": {"encoder": str(encoder), **ranker, **schedule, "compile": False},
        "singletons": {"max_span": 6},
        "string-match": {"max_span": 6},
    }


@pytest.fixture(scope="session")
def tiny(sample, quick):
    """A ranker that knows little, but runs all the code that a real one does."""
    options = quick["cluster-rank"]
    return corefkit.train("cluster-rank", sample["train"], dev=sample["dev"], options=options)


@pytest.fixture(scope="session")
def matcher(sample):
    """It links equal words, on any processor. What `tiny` finds depends on the rounding."""
    return corefkit.train("string-match", sample["train"], options={"max_span": 1})


@pytest.fixture(scope="session")
def en():
    """The ready model. Its encoder is the tests' one download, and is then used offline."""
    with contextlib.suppress(corefkit.CorefkitError):
        return corefkit.load("en")
    online = os.environ | {"HF_HUB_OFFLINE": os.environ["COREFKIT_TEST_OFFLINE"]}
    fetch = [sys.executable, "-m", "corefkit", "data", "fetch", "en"]
    done = subprocess.run(fetch, env=online, capture_output=True, text=True)
    if "cannot get the encoder" in done.stderr:
        pytest.skip("needs the English encoder from huggingface.co")
    return corefkit.load("en")


def install_plugin(monkeypatch, name, class_name, source):
    """As if a package with this one module were installed. Returns the module's path."""
    (info := Path(f"plugins/{name}-1.dist-info")).mkdir(parents=True, exist_ok=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[corefkit.backends]\n{name} = {name}:{class_name}\n")
    (path := info.with_name(f"{name}.py")).write_text(source)
    monkeypatch.syspath_prepend(info.parent.resolve())
    sys.modules.pop(name, None)
    return path


@pytest.fixture
def on_screen(monkeypatch, capsys):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda stream: stream is sys.stdout)
