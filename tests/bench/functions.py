"""Every function's real binary behind Lambda's runtime API, on a small and a large event, with the lake on S3."""

import base64
import json
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from bench.commands import SEED
from bench.firehose import events, packed
from bench.measure import cpu_so_far, peak_mb_so_far, require, run
from bench.services import Services, services
from bench.workbench import Workbench, heading, row, scratch
from rig.aws import ACCOUNT, REGION
from rig.runtime import Function

# Lines in what is stored, and in one request: Lambda takes 6 MB.
SIZES = [(1_000, 10), (1_000_000, 12_000)]
TOKEN = "token-for-the-benchmark"
BROKERS = "kafka.example.com:9093"


class Stack:
    """One lake. The transformer writes to `bulk`, so that `app` holds a known number of rows."""

    def __init__(self, bench: Workbench, aws: Services, folder: Path) -> None:
        self.bench, self.aws, self.folder, self.name = bench, aws, folder, f"b{uuid.uuid4().hex[:8]}"
        self.env = aws.env | {
            "SILT_LAKE": aws.new_bucket(self.name),
            "SILT_CONFIG": str(folder / "silt.yaml"),
        }
        aws.new_bucket(f"{self.name}-inbox")
        receive = {
            "http": True,
            "buckets": [f"s3://{self.name}-inbox/"],
            "kafka": [{"topic": "logs", "brokers": [BROKERS]}],
        }
        app = {"receive": receive, "forward": {"out": {"opensearch": {"endpoint": aws.opensearch}}}}
        (folder / "silt.yaml").write_text(
            json.dumps({"name": self.name, "sources": {"app": app, "bulk": None}})
        )
        secret = {"Name": f"silt/{self.name}/app/tokens", "SecretString": json.dumps({"current": TOKEN})}
        aws.others.client("secretsmanager").create_secret(**secret)
        aws.others.client("glue").create_database(DatabaseInput={"Name": self.name})

    def use(self, name: str, action: Callable[[Function], object]) -> str:
        """Seconds from a cold start, CPU seconds and peak memory, as a cell of the table."""
        env = self.env | {"SILT_WORKERS": "0", "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "1769"}
        with Function(self.bench.binaries / name, env, name=f"{self.name}-{name}") as function:
            started = time.monotonic()
            action(function)
            return f"{time.monotonic() - started:.2f} / {cpu_so_far(function.pid):.2f} / {peak_mb_so_far(function.pid):.0f}"

    def invoke(self, name: str, event: Any, is_right: Callable[[Any], bool] = lambda _: True) -> str:
        payload = event if isinstance(event, bytes) else json.dumps(event).encode()
        return self.use(
            name, lambda function: require(is_right(function.invoke(payload)), f"{name} answered wrongly")
        )


def _http(path: str, body: bytes) -> dict[str, Any]:
    request = {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": "",
        "headers": {"authorization": f"Splunk {TOKEN}"},
    }
    context = {"requestId": str(uuid.uuid4()), "http": {"method": "POST"}}
    return request | {
        "requestContext": context,
        "body": base64.b64encode(body).decode(),
        "isBase64Encoded": True,
    }


def _kafka(lines: list[bytes]) -> dict[str, Any]:
    place = {"topic": "logs", "partition": 0, "timestamp": int(time.time() * 1000)}
    records = [
        place | {"offset": n, "value": base64.b64encode(line).decode()} for n, line in enumerate(lines)
    ]
    return {"eventSource": "SelfManagedKafka", "bootstrapServers": BROKERS, "records": {"logs-0": records}}


def _created(bucket: str, key: str) -> dict[str, Any]:
    detail = {"bucket": {"name": bucket}, "object": {"key": key}}
    return {
        "source": "aws.s3",
        "detail-type": "Object Created",
        "time": datetime.now(UTC).isoformat(),
        "detail": detail,
    }


def _queued(stack: Stack, keys: list[str]) -> dict[str, Any]:
    queue = {
        "eventSource": "aws:sqs",
        "eventSourceARN": f"arn:aws:sqs:{REGION}:{ACCOUNT}:{stack.name}-forward-app-out",
    }
    return {
        "Records": [queue | {"messageId": key, "body": json.dumps(_created(stack.name, key))} for key in keys]
    }


def _session(stack: Stack, stored: int, sent: int) -> Iterator[tuple[str, str]]:
    start = f"{datetime.now(UTC) - timedelta(hours=1):%FT%TZ}"
    options = ["--lines", str(stored), "--seed", str(SEED), "--start", start, "--span", "50m"]
    log = stack.folder / "app.log"
    log.write_bytes(run(stack.bench.binaries / "silt-demo", "sample", "json", *options).output)
    lines, s3 = packed(log, 1)[:sent], stack.aws.s3.client("s3")

    def to_transformer(records: list[bytes]) -> bytes:
        return next(events(records, stream=f"{stack.name}-bulk"))

    def is_accepted(reply: Any) -> bool:
        return bool(reply["statusCode"] == 200)

    yield "Transformer, lines", stack.invoke("transformer", to_transformer(lines))
    stack.bench.silt(
        "ship",
        "--source",
        "bulk",
        "--once",
        "--state",
        stack.folder / "state",
        log,
        env={key: value for key, value in stack.env.items() if key != "SILT_LAKE"},
    )
    shipped = stack.aws.firehose.records[f"{stack.name}-bulk"]
    yield "Transformer, from `silt ship`", stack.invoke("transformer", to_transformer(shipped))
    hec = b"".join(b'{"event":' + line.strip() + b"}" for line in lines)
    yield "Receiver, HEC", stack.invoke("receiver", _http("/services/collector", hec), is_accepted)
    yield "Receiver, JSON lines", stack.invoke("receiver", _http("/", b"".join(lines)), is_accepted)
    yield "Receiver, Kafka", stack.invoke("receiver", _kafka(lines))
    s3.upload_file(str(log), f"{stack.name}-inbox", "app.log")
    yield "Receiver, an object", stack.invoke("receiver", _created(f"{stack.name}-inbox", "app.log"))
    keys = [
        entry["Key"] for entry in s3.list_objects_v2(Bucket=stack.name, Prefix="lake/raw/app/")["Contents"]
    ]
    yield (
        "Forwarder",
        stack.invoke("forwarder", _queued(stack, keys), lambda _: stack.aws.take_indexed() == stored),
    )
    yield "Compactor", stack.invoke("compactor", {}, lambda reply: reply["app"]["rows"] == stored)
    yield "Registrar", stack.invoke("registrar", {"source": "aws.events", "detail-type": "Scheduled Event"})

    def search(searcher: Function) -> None:
        env = stack.env | {"AWS_ENDPOINT_URL_LAMBDA": searcher.endpoint}
        found = stack.bench.silt("search", "--remote", "--source", "app", "--count", "*-4*", env=env).output
        require(int(found) == stored, f"the searcher found {found!r}")

    yield "Searcher, a substring", stack.use("searcher", search)


def measure(bench: Workbench) -> None:
    heading("Functions", "Function", "Small", "Large")
    with services() as aws, scratch() as small, scratch() as large:
        stacks = [Stack(bench, aws, folder) for folder in (small, large)]
        sessions = [dict(_session(stack, *sizes)) for stack, sizes in zip(stacks, SIZES, strict=True)]
    for name in sessions[0]:
        row(name, *(session[name] for session in sessions))
