"""Files that release 0.1 misread or refused, one of each kind."""

import json
import warnings

import pytest

import corefkit
from corefkit import CorefkitWarning
from tests.conftest import SHARED, needs_shared

FOLDER = SHARED / "faults/files"
CASES = json.loads((FOLDER / "expected.json").read_bytes()) if FOLDER.is_dir() else []

VIEWS = {
    "documents": lambda documents: [
        {
            "tokens": list(document.tokens),
            "clusters": sorted(sorted([m.start, m.end - 1] for m in e) for e in document.entities),
            "non_referring": [[m.start, m.end - 1] for m in document.non_referring],
        }
        for document in documents
    ],
    "strings": lambda documents: [[m.text for m in e] for d in documents for e in d.entities],
    "texts": lambda documents: [document.text for document in documents],
}


@needs_shared
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_file_that_was_misread(case):
    with warnings.catch_warnings(record=True, action="always", category=CorefkitWarning) as warned:
        documents = corefkit.read(FOLDER / case["file"])
    [key] = case.keys() & VIEWS.keys()
    is_explained = case.get("or_warning") and any(
        each.category is CorefkitWarning and case["file"] in str(each.message) for each in warned
    )
    assert is_explained or VIEWS[key](documents) == case[key]
