"""Runs SQLite or DuckDB in this process, in memory, for `cargo xtask bench query`.

Usage: driver.py ENGINE [TABLE.tsv ...]

Each file becomes a table of its name, with the columns `id` and `doc` (JSON text). Once they are
loaded, it prints the engine's version. It then answers each line of SQL on standard input with a
line of JSON: the rows, and the seconds that the engine took to give them.
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import apsw
import duckdb

Run = Callable[[str], Sequence[Sequence[object]]]


def open_sqlite(tables: list[Path]) -> tuple[str, Run]:
    db = apsw.Connection(":memory:")
    db.execute("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -1000000")
    for path in tables:
        db.execute(f"CREATE TABLE {path.stem} (id TEXT, doc TEXT)")
        with db, path.open(encoding="utf-8") as lines:
            rows = (line.removesuffix("\n").split("\t") for line in lines)
            db.executemany(f"INSERT INTO {path.stem} VALUES (?, ?)", rows)
        db.execute(f"CREATE UNIQUE INDEX {path.stem}_id ON {path.stem} (id)")
    db.execute("ANALYZE")
    return apsw.sqlite_lib_version(), lambda sql: db.execute(sql).fetchall()


def open_duckdb(tables: list[Path]) -> tuple[str, Run]:
    db = duckdb.connect(":memory:")
    db.execute("SET enable_progress_bar = false")
    for path in tables:
        db.execute(
            f"CREATE TABLE {path.stem} AS FROM read_csv(?, delim = '\t', quote = '', escape = '',"
            " header = false, auto_detect = false, columns = {id: 'TEXT', doc: 'JSON'})",
            [str(path)],
        )
    return duckdb.__version__, lambda sql: db.execute(sql).fetchall()


def main(engine: str, *files: str) -> None:
    opener = {"SQLite": open_sqlite, "DuckDB": open_duckdb}[engine]
    version, run = opener([Path(file) for file in files])
    print(engine, version, flush=True)
    for sql in sys.stdin:
        start = time.perf_counter()
        rows = run(sql)
        seconds = time.perf_counter() - start
        print(json.dumps({"rows": rows, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
