"""Usage: COLUMNS CSV PARQUET. Prints the seconds that the copy took, and the rows in the Parquet file."""
import json
import sys
import time

import duckdb

columns, source, target = sys.argv[1:]
db = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
db.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'")


def literal(text):
    return "'" + text.replace("'", "''") + "'"


began = time.perf_counter()
db.execute(f"COPY (SELECT {columns} FROM read_csv({literal(source)})) TO {literal(target)} (FORMAT parquet)")
seconds = time.perf_counter() - began
(rows,) = db.execute(f"SELECT count(*) FROM read_parquet({literal(target)})").fetchone()
print(json.dumps({"seconds": seconds, "rows": rows}))
