"""The bytes that Trino, the engine inside Athena, reads from Silt's table and from gzip JSON in daily partitions."""

import gzip
import json
import statistics
from pathlib import Path

from bench.measure import require, run
from bench.workbench import Headline, Workbench, heading, row, scratch
from rig.aws import Aws, moto
from rig.trino import trino

DAYS, LINES = ["2026-01-01", "2026-01-02"], 2_000_000
LINES_AN_OBJECT = 125_000
JSON_COLUMNS = dict.fromkeys(
    ["time", "level", "host", "service", "msg", "user", "request_id", "duration_ms"], "string"
)
# What each table calls what the queries name.
NAMES = {
    "app": {"ts": "ts", "message": "message", "path": "http_path", "status": "http_status"},
    "plain": {
        "ts": "CAST(from_iso8601_timestamp(time) AS timestamp)",
        "message": "msg",
        "path": "http.path",
        "status": "http.status",
    },
}
QUERIES = {
    "A day's errors by service": "SELECT service, count(*) FROM {table} WHERE {day} AND level = 'error' GROUP BY 1",
    "A day's 5xx by path": "SELECT {path}, count(*) FROM {table} WHERE {day} AND {status} LIKE '5%' GROUP BY 1",
    "One service's lines in ten minutes": "SELECT {ts}, host, level, {message} FROM {table} WHERE {day} "
    "AND service = 'checkout' AND {ts} BETWEEN TIMESTAMP '2026-01-01 09:10' AND TIMESTAMP '2026-01-01 09:20'",
    "One request id, on any day": "SELECT {ts}, host, {message} FROM {table} WHERE request_id = '{id}'",
    "A day's slow requests by hour": "SELECT hour({ts}), count(*) FROM {table} WHERE {day} "
    "AND CAST(duration_ms AS double) > 500 GROUP BY 1",
}


def _load(bench: Workbench, aws: Aws, folder: Path) -> str:
    """Fills both tables, and returns a request id that they hold."""
    s3, glue = aws.client("s3"), aws.client("glue")
    s3.create_bucket(Bucket="acme")
    (folder / "silt.yaml").write_text("name: acme\nsources:\n  app:\n")
    env = aws.env | {"SILT_LAKE": "s3://acme/lake", "SILT_CONFIG": str(folder / "silt.yaml")}
    for seed, day in enumerate(DAYS):
        options = ["--lines", str(LINES), "--seed", str(seed), "--start", f"{day}T00:00:00Z"]
        log = folder / f"{day}.log"
        log.write_bytes(run(bench.binaries / "silt-demo", "sample", "json", *options).output)
        bench.silt("ingest", "--source", "app", log, env=env)
        lines = log.read_bytes().splitlines(keepends=True)
        for first in range(0, LINES, LINES_AN_OBJECT):
            body = gzip.compress(b"".join(lines[first : first + LINES_AN_OBJECT]), 6)
            s3.put_object(Bucket="acme", Key=f"plain/dt={day}/{first}.json.gz", Body=body)
    bench.silt("compact", "--seal", env=env)
    bench.silt("register", env=env)

    columns = JSON_COLUMNS | {"http": "struct<path:string,status:string>"}
    storage = {
        "Columns": [{"Name": name, "Type": kind} for name, kind in columns.items()],
        "Location": "s3://acme/plain/",
        "InputFormat": "org.apache.hadoop.mapred.TextInputFormat",
        "OutputFormat": "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
        "SerdeInfo": {"SerializationLibrary": "org.openx.data.jsonserde.JsonSerDe"},
    }
    table = {
        "Name": "plain",
        "TableType": "EXTERNAL_TABLE",
        "PartitionKeys": [{"Name": "dt", "Type": "string"}],
    }
    glue.create_table(DatabaseName="acme", TableInput=table | {"StorageDescriptor": storage})
    for day in DAYS:
        partition = {
            "Values": [day],
            "StorageDescriptor": storage | {"Location": f"s3://acme/plain/dt={day}/"},
        }
        glue.create_partition(DatabaseName="acme", TableName="plain", PartitionInput=partition)
    return str(json.loads(lines[LINES // 2])["request_id"])


def measure(bench: Workbench) -> None:
    heading("Bytes that Trino scans", "Query", "gzip JSON, MB", "Silt, MB", "Ratio")
    ratios = []
    with scratch() as folder, moto() as aws:
        common = {"id": _load(bench, aws, folder), "day": f"dt = '{DAYS[0]}'"}
        with trino(aws) as engine:
            for name, query in QUERIES.items():
                statements = (query.format(table=table, **names, **common) for table, names in NAMES.items())
                silt, plain = (engine.query("acme", statement) for statement in statements)
                require(
                    bool(silt.rows) and sorted(silt.rows) == sorted(plain.rows), f"{name}: the answers differ"
                )
                ratios.append(plain.bytes_read / silt.bytes_read)
                row(
                    name,
                    f"{plain.bytes_read / 1e6:.1f}",
                    f"{silt.bytes_read / 1e6:.2f}",
                    f"{ratios[-1]:,.0f}",
                )
    mean = statistics.geometric_mean(ratios)
    row("**Geometric mean**", "", "", f"**{mean:,.0f}**")
    bench.headlines.append(Headline("Bytes that Trino scans, against gzip JSON", mean, 50))
