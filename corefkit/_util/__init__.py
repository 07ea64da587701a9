"""Plumbing that knows nothing of coreference."""

import os

from corefkit._util.files import (
    StrPath,
    check_vacant,
    check_writable,
    filling_scratch,
    is_stream,
    staged,
    write_json,
    write_text,
    writing,
)
from corefkit._util.hashing import digest, file_digest, stamp
from corefkit._util.inputs import check_not_input, note_input, note_output, sparing_inputs
from corefkit._util.locations import checkpoint_folder, data_folder, feature_cache
from corefkit._util.packing import Packed, packed, packed_digest, unpack, unpacked
from corefkit._util.progress import is_watched, note, track
from corefkit._util.schema import (
    TYPE_NAMES,
    MismatchError,
    Versions,
    field_types,
    from_json,
    to_json,
)
from corefkit._util.source_code import code_digest

# Keep dependencies from reporting on their use, unless the user has said otherwise. Each reads its
# switch as it loads, and every room imports this one before it loads a library.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # also for the hub's downloader, hf-xet
