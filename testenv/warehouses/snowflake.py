"""Starts fakesnow on loopback: snowflake.py PORT. It replaces private names, so the version is pinned."""

import re
import sys

import fakesnow.arrow
import fakesnow.server
import pyarrow
import uvicorn
from fakesnow.cursor import FakeSnowflakeCursor

unmasked_struct = fakesnow.arrow.timestamp_to_sf_struct


def timestamp_struct(timestamps):
    """Keeps a NULL timestamp from arriving as 1970-01-01."""
    if isinstance(timestamps, pyarrow.ChunkedArray):
        timestamps = timestamps.combine_chunks()
    if timestamps.type.tz:
        timestamps = timestamps.cast(pyarrow.timestamp(timestamps.type.unit, "UTC"))
    struct = unmasked_struct(timestamps)
    return pyarrow.StructArray.from_arrays(struct.flatten(), fields=list(struct.type), mask=timestamps.is_null())


fakesnow.arrow.timestamp_to_sf_struct = timestamp_struct

execute_unpaged = FakeSnowflakeCursor.execute


def execute(self, command, *args, **kwargs):
    """Adds the account's time zone, and SHOW's order and LIMIT ... FROM. Leaves out SHOW's sizes, which are always 0."""
    if zone := re.fullmatch(r"ALTER ACCOUNT SET TIMEZONE = ('[\w/]+')", command):
        self._duck_conn.execute(f"SET GLOBAL TimeZone = {zone[1]}")
        command = "SELECT 1"
    show = re.fullmatch(r"(SHOW .*?)(?: LIMIT (\d+)(?: FROM '(.*)')?)?", command, re.DOTALL)
    if not show:
        return execute_unpaged(self, command, *args, **kwargs)
    result = execute_unpaged(self, show[1], *args, **kwargs)
    table = self._arrow_table
    if "name" not in table.column_names:
        return result
    table = table.sort_by("name")
    after = re.sub(r"\\(.)", r"\1", show[3] or "")
    table = table.slice(sum(name <= after for name in table["name"].to_pylist()), int(show[2] or len(table)))
    for i, field in enumerate(table.schema):
        if field.name in ("rows", "bytes"):
            table = table.set_column(i, field, pyarrow.nulls(len(table), field.type))
    self._arrow_table = table
    return result


FakeSnowflakeCursor.execute = execute

uvicorn.run(fakesnow.server.app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
