"""Gzipped rows to one sorted zstd Parquet file, by other engines. Each runs in a process of its own.

    python -m bench.peers ENGINE GLOB OUTPUT FIELDS

Each is told the schema, which is quicker than inferring it, and is otherwise left at its defaults.
The time is that of the job alone, without starting Python or the engine.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from bench.measure import cpu_so_far

# A column's name by its field's.
Fields = dict[str, str]
Job = Callable[[], object]
TEXTS = ["host", "service", "level", "message", "origin"]


def duckdb_job(source: str, output: str, fields: Fields) -> Job:
    import duckdb

    struct = ", ".join(f'"{field}" VARCHAR' for field in fields)
    # A struct is quicker, but cannot be empty or have names that differ only in case.
    fits_struct = 0 < len(fields) == len({field.lower() for field in fields})
    kind = f"STRUCT({struct})" if fits_struct else "MAP(VARCHAR, VARCHAR)"
    types = {"ts": "TIMESTAMP", "seq": "BIGINT", "fields": kind} | dict.fromkeys(TEXTS, "VARCHAR")
    columns = ", ".join(f"fields['{field}'] AS \"{column}\"" for field, column in fields.items())
    database = duckdb.connect()
    return lambda: database.execute(
        f"COPY (SELECT * EXCLUDE fields, {columns} FROM read_ndjson('{source}', columns = {types}) "
        f"ORDER BY date_trunc('hour', ts), service, ts) TO '{output}' (FORMAT parquet, COMPRESSION zstd)"
    )


def clickhouse_job(source: str, output: str, fields: Fields) -> Job:
    import chdb.session

    struct = ", ".join(f"`{field}` Nullable(String)" for field in fields)
    texts = ", ".join(f"{name} Nullable(String)" for name in TEXTS)
    columns = ", ".join(f"tupleElement(fields, '{field}') AS `{column}`" for field, column in fields.items())
    session = chdb.session.Session()
    session.query("SELECT 1")
    return lambda: session.query(
        f"INSERT INTO FUNCTION file('{output}', Parquet) SELECT * EXCEPT fields, {columns} "
        f"FROM file('{source}', JSONEachRow, $$ts DateTime64(3, 'UTC'), seq Int64, {texts}, fields Tuple({struct})$$) "
        "ORDER BY toStartOfHour(ts), service, ts "
        "SETTINGS date_time_input_format = 'best_effort', output_format_parquet_compression_method = 'zstd'"
    )


def polars_job(source: str, output: str, fields: Fields) -> Job:
    import polars

    schema = {"ts": polars.Datetime("ms"), "seq": polars.Int64, **dict.fromkeys(TEXTS, polars.String)}
    schema["fields"] = polars.Struct(dict.fromkeys(fields, polars.String))
    columns = [polars.col("fields").struct.field(field).alias(column) for field, column in fields.items()]
    return lambda: (
        polars.scan_ndjson(source, schema=schema)
        .select(polars.exclude("fields"), *columns)
        .sort(polars.col("ts").dt.truncate("1h"), "service", "ts")
        .sink_parquet(output, compression="zstd")
    )


def spark_job(source: str, output: str, fields: Fields) -> Job:
    from pyspark.sql import SparkSession, functions

    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "4g",
        "spark.log.level": "ERROR",
        "spark.sql.session.timeZone": "UTC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    OTHER_PROCESSES.append(spark.sparkContext._gateway.proc.pid)
    struct = ", ".join(f"`{field}`: STRING" for field in fields)
    schema = (
        f"ts TIMESTAMP, seq BIGINT, {', '.join(f'{name} STRING' for name in TEXTS)}, fields STRUCT<{struct}>"
    )
    columns = [f"fields.`{field}` AS `{column}`" for field, column in fields.items()]
    return lambda: (
        spark.read.json(source, schema)
        .selectExpr("ts", "seq", *TEXTS, *columns)
        .orderBy(functions.date_trunc("hour", "ts"), "service", "ts")
        .write.parquet(output, compression="zstd")
    )


ENGINES = {"DuckDB": duckdb_job, "ClickHouse": clickhouse_job, "Polars": polars_job, "Spark": spark_job}
OTHER_PROCESSES: list[int] = []


def _now() -> tuple[float, float]:
    return sum(map(cpu_so_far, [os.getpid(), *OTHER_PROCESSES])), time.monotonic()


if __name__ == "__main__":
    engine, source, output, fields = sys.argv[1:]
    job = ENGINES[engine](source, output, json.loads(fields))
    before = _now()
    job()
    cpu, wall = (end - start for start, end in zip(before, _now(), strict=True))
    files = sorted(map(str, Path(output).glob("*.parquet"))) or [output]
    print(json.dumps({"cpu": cpu, "wall": wall, "files": files}))
