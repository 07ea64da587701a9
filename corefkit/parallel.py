"""How many threads to use."""

import os


def threads(default: int | None = None) -> int:
    """What `OMP_NUM_THREADS` asks for, or else `default`, or else one for each core."""
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() and int(asked) else default or cpu_count()
