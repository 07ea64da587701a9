"""Work in this process, in several through joblib, or on a Dask cluster, with the same results."""

from corefkit._util.parallel.pool import Cluster, Pool
from corefkit._util.parallel.worker import Lost, threads

__all__ = ["Cluster", "Lost", "Pool", "threads"]
