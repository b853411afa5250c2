"""Runs a statement in DuckDB or ClickHouse, and prints a line of JSON for each run.

    python -m bench.search.peer_process ENGINE RUNS SETUP STATEMENT

SETUP is a JSON list of statements. Each run has a new connection, and only STATEMENT is timed.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from bench.search.http_files import HttpFiles

Execute = Callable[[str], list[Any]]


@contextmanager
def duckdb_connection() -> Iterator[Execute]:
    import duckdb

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.register_filesystem(HttpFiles(os.environ["AWS_ENDPOINT_URL"].removeprefix("http://")))
        yield lambda statement: database.execute(statement).fetchall()


@contextmanager
def clickhouse_connection() -> Iterator[Execute]:
    import chdb.session

    with chdb.session.Session() as session:

        def execute(statement: str) -> list[Any]:
            lines = session.query(statement, "JSONCompactEachRow").bytes().splitlines()
            return [json.loads(line) for line in lines]

        yield execute


CONNECTIONS = {"DuckDB": duckdb_connection, "ClickHouse": clickhouse_connection}


def main(engine: str, runs: str, setup: str, statement: str) -> None:
    for _ in range(int(runs)):
        with CONNECTIONS[engine]() as execute:
            for step in json.loads(setup):
                execute(step)
            started = time.time()
            cpu_before = time.process_time()
            rows = execute(statement)
            cpu = time.process_time() - cpu_before
            print(json.dumps({"cpu": cpu, "started": started, "ended": time.time(), "rows": rows}))


if __name__ == "__main__":
    main(*sys.argv[1:])
