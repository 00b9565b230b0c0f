"""Starts bqemulator on loopback: bigquery.py REST_PORT GRPC_PORT. It replaces private names, so the version is pinned."""

import re
import sys

from bqemulator import cli
from bqemulator.jobs.executor import JOB_RESULTS
from bqemulator.storage.engine import DuckDBEngine
from bqemulator.streaming import read_session
from bqemulator.types import geography


def no_geography():
    raise RuntimeError("GEOGRAPHY needs a DuckDB extension, and none is downloaded")


DuckDBEngine._load_spatial = lambda self: None
DuckDBEngine._load_format_extensions = lambda self: None
geography._ensure_conv_conn = no_geography

# BigQuery sends a bare schema message. The emulator follows it with an end-of-stream marker.
read_session._serialise_arrow_schema = lambda schema: schema.serialize().to_pybytes()

fetch_stored = DuckDBEngine.fetch_arrow


def fetch_arrow(self, sql, *args, **kwargs):
    """Lets the Storage Read API open the anonymous table that holds a query's result, as BigQuery's does."""
    if anonymous := re.search(r'_bqemu_anonymous"\."anon(\w+)"', sql):
        return JOB_RESULTS[anonymous[1]]
    return fetch_stored(self, sql, *args, **kwargs)


DuckDBEngine.fetch_arrow = fetch_arrow

cli.main(["start", "--rest-port", sys.argv[1], "--grpc-port", sys.argv[2], "--project", "acme", "--log-level", "warning"])
