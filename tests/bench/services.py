"""All that Silt talks to, on loopback: MinIO for S3, moto for Glue and secrets, and stand-ins for the rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from rig.aws import Aws, moto
from rig.firehose import Inlet, inlet
from rig.http import Reply, Request, serve
from rig.minio import minio

CREATED = b'{"create":{"status":201}}'


@dataclass
class Services:
    s3: Aws
    others: Aws
    firehose: Inlet
    opensearch: str = ""
    bulk_sizes: list[int] = field(default_factory=list)

    @property
    def env(self) -> dict[str, str]:
        return self.others.env | self.firehose.env | {"AWS_ENDPOINT_URL_S3": self.s3.endpoint}

    def new_bucket(self, name: str) -> str:
        self.s3.client("s3").create_bucket(Bucket=name)
        return f"s3://{name}/lake"

    def take_indexed(self) -> int:
        """How many documents have come since the last call."""
        sizes, self.bulk_sizes = self.bulk_sizes, []
        return sum(sizes)

    def as_opensearch(self, request: Request) -> Reply:
        """Takes every document unread, so that it is not what is timed."""
        if request.method != "POST":
            return Reply(200, b"{}")
        count = request.body.count(b"\n") // 2
        self.bulk_sizes.append(count)
        return Reply(200, b'{"items":[' + b",".join([CREATED] * count) + b"]}")


@contextmanager
def services() -> Iterator[Services]:
    with minio() as s3, moto() as others, inlet() as firehose:
        running = Services(s3, others, firehose)
        with serve(running.as_opensearch) as address:
            running.opensearch = f"http://{address}"
            yield running
