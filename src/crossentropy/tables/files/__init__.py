"""Tables in files, as people save them. This is the only place that infers types from text."""

from crossentropy.tables.files.opening import open_table
from crossentropy.tables.files.table import TableFile

__all__ = ["TableFile", "open_table"]
