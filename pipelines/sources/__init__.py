"""What the ready models learn from beside the catalogue's corpora, made from public origins."""

from pipelines.sources.annotated import craft, winogrande
from pipelines.sources.pieces import raw
from pipelines.sources.table import CREDITS

__all__ = ["CREDITS", "craft", "raw", "winogrande"]
