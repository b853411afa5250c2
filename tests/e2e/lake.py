"""A lake under test, seen as its users see it: through the command, the functions, and DuckDB."""

import base64
import gzip
import json
import os
import subprocess
import uuid
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from rig.aws import NOWHERE
from rig.runtime import Function

ROOT = Path(__file__).resolve().parents[2]
BINARIES = Path(os.environ.get("SILT_BIN_DIR", ROOT / "target/debug"))
ARRIVAL = 1_767_254_400_000  # 2026-01-01T08:00:00Z


class Lake:
    def __init__(self, folder, aws=None, name="acme"):
        self.folder, self.aws, self.name = folder, aws, name
        self.url = f"s3://{name}/lake" if aws else str(folder / "lake")
        self.env = {"SILT_LAKE": self.url} | (aws or NOWHERE).env
        if aws:
            self.s3 = aws.client("s3")
            self.s3.create_bucket(Bucket=name)

    def configure(self, yaml="sources: {app: }"):
        (self.folder / "silt.yaml").write_text(f"name: {self.name}\n{yaml}\n")

    def start(self, *arguments, **options):
        options = {"env": self.env, "cwd": self.folder} | options
        return subprocess.Popen([BINARIES / "silt", *arguments], **options)

    def silt(self, *arguments, status=0, stdin=None, **options):
        """Standard output, or if it is meant to fail, standard output and error."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = self.start(*arguments, text=True, **pipes, **options)
        out, errors = process.communicate(stdin)
        assert process.returncode == status, out + errors
        return out + errors if status else out

    def function(self, name, env=None, **options):
        return Function(BINARIES / name, self.env | (env or {}), name=name, cwd=self.folder, **options)

    def put(self, key, data):
        if self.aws:
            self.s3.put_object(Bucket=self.name, Key=f"lake/{key}", Body=data)
        else:
            Path(self.url, key).parent.mkdir(parents=True, exist_ok=True)
            Path(self.url, key).write_bytes(data)

    def keys(self, prefix):
        if not self.aws:
            # Unlike rglob, this passes over a folder that a running compactor removes.
            folders = os.walk(Path(self.url, prefix))
            paths = (Path(folder, name) for folder, _, names in folders for name in names)
            return sorted(str(path.relative_to(self.url)) for path in paths)
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=f"lake/{prefix}")
        return [item["Key"].removeprefix("lake/") for page in pages for item in page.get("Contents", [])]

    def put_rows(self, messages, ts="2026-01-01T08:00:00Z", hour=None):
        """Lands one object in raw/, as Firehose would."""
        name = uuid.uuid4().hex
        rows = ({"ts": ts, "message": text, "origin": name, "seq": seq} for seq, text in enumerate(messages))
        key = f"raw/app/{hour or f'{datetime.now(UTC):%Y-%m-%d/%H}'}/{name}.json.gz"
        self.put(key, gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode(), 1))
        return key

    def query(self, sql, source="app", files=None):
        """Runs `sql` with DuckDB, in which `logs` is the source's live files."""
        files = files or self.silt("files", "--source", source).splitlines()
        with duckdb.connect() as database:
            paths = [self.on_disk(file) for file in files]
            database.read_parquet(paths, hive_partitioning=True, union_by_name=True).create_view("logs")
            return database.sql(sql).fetchall()

    def on_disk(self, url):
        if not self.aws:
            return url
        key = url.removeprefix(f"s3://{self.name}/")
        path = self.folder / "downloads" / key
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.s3.get_object(Bucket=self.name, Key=key)["Body"].read())
        return str(path)

    def firehose_event(self, payloads, source="app"):
        records = [
            {
                "recordId": uuid.uuid4().hex,
                "approximateArrivalTimestamp": ARRIVAL,
                "data": base64.b64encode(data).decode(),
            }
            for data in payloads
        ]
        stream = f"arn:aws:firehose:us-east-1:123456789012:deliverystream/{self.name}-{source}"
        return {"invocationId": "1", "deliveryStreamArn": stream, "region": "us-east-1", "records": records}

    def glue_partitions(self, table):
        """Each partition's storage, by its values joined with slashes."""
        pages = (
            self.aws.client("glue")
            .get_paginator("get_partitions")
            .paginate(DatabaseName=self.name, TableName=table)
        )
        return {
            "/".join(found["Values"]): found["StorageDescriptor"]
            for page in pages
            for found in page["Partitions"]
        }


def sample(kind, lines, *options):
    return subprocess.check_output([BINARIES / "silt-demo", "sample", kind, "--lines", str(lines), *options])


def peak_megabytes(process):
    """Waits for a command to succeed."""
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


def delivered(reply):
    """What Firehose writes for a transformer's reply."""
    return b"".join(
        base64.b64decode(record["data"]) for record in reply["records"] if record["result"] == "Ok"
    )


def metrics(function):
    return [line for line in map(json.loads, function.logs.splitlines()) if "_aws" in line]
