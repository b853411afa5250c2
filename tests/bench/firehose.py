"""Firehose's side of a transformer's invocations."""

import base64
import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from bench.workbench import ARRIVAL, Workbench
from rig.aws import ACCOUNT, NOWHERE, REGION
from rig.runtime import Function

# The stack's buffer for the transformer.
BATCH_BYTES = 209_715
STREAM = "acme-app"


def transformer_in(bench: Workbench, folder: Path, source: str = "") -> Function:
    """The transformer of the lake `acme`, whose one source `app` has the settings in `source`."""
    (folder / "silt.yaml").write_text(f"name: acme\nsources:\n  app: {source}\n")
    return Function(bench.binaries / "transformer", NOWHERE.env | {"SILT_LAKE": "lake"}, cwd=folder)


def packed(log: Path, record_bytes: int) -> list[bytes]:
    """Whole lines in records of about that size, and at least a line in each."""
    with log.open("rb") as file:
        return list(iter(lambda: b"".join(file.readlines(record_bytes)), b""))


def events(records: Iterable[bytes], batch_bytes: int = BATCH_BYTES, stream: str = STREAM) -> Iterator[bytes]:
    arrival = int(datetime.fromisoformat(ARRIVAL).timestamp() * 1000)
    arn = f"arn:aws:firehose:{REGION}:{ACCOUNT}:deliverystream/{stream}"

    def event(batch: list[dict[str, Any]]) -> bytes:
        return json.dumps({"deliveryStreamArn": arn, "records": batch}, separators=(",", ":")).encode()

    batch: list[dict[str, Any]] = []
    size = 0
    for number, record in enumerate(records):
        if batch and size + len(record) > batch_bytes:
            yield event(batch)
            batch, size = [], 0
        data = base64.b64encode(record).decode()
        batch.append({"recordId": f"{number:056}", "approximateArrivalTimestamp": arrival, "data": data})
        size += len(record)
    yield event(batch)


def delivered(reply: dict[str, Any]) -> bytes:
    return b"".join(
        base64.b64decode(record["data"]) for record in reply["records"] if record["result"] == "Ok"
    )
