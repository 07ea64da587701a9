"""Work in this process, in several through joblib, or on a Dask cluster, with the same results."""

from corefkit.parallel.pool import Cluster, Pool
from corefkit.parallel.worker import Lost, threads

__all__ = ["Cluster", "Lost", "Pool", "threads"]
