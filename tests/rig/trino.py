"""Trino, the engine inside Athena, reading a local Glue and S3."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trino.client import ClientSession, TrinoQuery, TrinoRequest
from trino.exceptions import TrinoQueryError

from rig.aws import ACCESS_KEY, REGION, SECRET_KEY, Aws
from rig.conda import tool
from rig.process import free_port, server

JVM_OPTIONS = """\
-server
-Xmx2G
-XX:+UseSerialGC
-XX:TieredStopAtLevel=1
-Djdk.attach.allowAttachSelf=true
-Dfile.encoding=UTF-8
-Duser.timezone=UTC
-Dcom.amazonaws.sdk.disableEc2Metadata=true
-Djava.rmi.server.hostname=127.0.0.1
"""


@dataclass(frozen=True)
class Answer:
    rows: list[list[Any]]
    bytes_read: int


@dataclass(frozen=True)
class Trino:
    port: int

    def query(self, database: str, sql: str) -> Answer:
        session = ClientSession(user="test", catalog="hive", schema=database, timezone="UTC")
        deadline = time.monotonic() + 60
        while True:
            query = TrinoQuery(TrinoRequest("127.0.0.1", self.port, session), sql)
            try:
                return Answer(list(query.execute()), query.stats["physicalInputBytes"])
            except TrinoQueryError as error:
                # A server says that it has started some seconds before it finds its own node.
                if error.error_name != "NO_NODES_AVAILABLE" or time.monotonic() > deadline:
                    raise
                time.sleep(1)


def _catalog(aws: Aws) -> dict[str, str]:
    return {
        "connector.name": "hive",
        "hive.metastore": "glue",
        "hive.metastore.glue.region": REGION,
        "hive.metastore.glue.endpoint-url": aws.endpoint,
        "hive.metastore.glue.aws-access-key": ACCESS_KEY,
        "hive.metastore.glue.aws-secret-key": SECRET_KEY,
        "hive.s3.region": REGION,
        "hive.s3.endpoint": aws.endpoint,
        "hive.s3.aws-access-key": ACCESS_KEY,
        "hive.s3.aws-secret-key": SECRET_KEY,
        "hive.s3.path-style-access": "true",
        "hive.s3.ssl.enabled": "false",
        # As Athena does.
        "hive.recursive-directories": "true",
        # moto has no column statistics.
        "hive.table-statistics-enabled": "false",
    }


@contextmanager
def trino(aws: Aws) -> Iterator[Trino]:
    tools = tool("trino", "trino-server=434")
    port = free_port()
    with tempfile.TemporaryDirectory() as scratch:
        etc, plugins = Path(scratch, "etc"), Path(scratch, "plugin")
        (etc / "catalog").mkdir(parents=True)
        plugins.mkdir()
        (plugins / "hive").symlink_to(tools / "opt/trino-server/plugin/hive")
        (etc / "jvm.config").write_text(JVM_OPTIONS)
        files = {
            "catalog/hive": _catalog(aws),
            "node": {
                "node.environment": "test",
                "node.internal-address": "127.0.0.1",
                "node.bind-ip": "127.0.0.1",
            },
            "config": {
                "http-server.http.port": str(port),
                "discovery.uri": f"http://127.0.0.1:{port}",
                "plugin.dir": str(plugins),
            },
        }
        for name, settings in files.items():
            lines = (f"{key}={value}\n" for key, value in settings.items())
            (etc / f"{name}.properties").write_text("".join(lines))

        launcher = tools / "opt/trino-server/bin/launcher"
        command: list[str | Path] = [launcher, "run", "--etc-dir", etc, "--data-dir", f"{scratch}/data"]
        env = aws.env | {"PATH": f"{tools / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        with server(command, env, f"http://127.0.0.1:{port}/v1/info", '"starting":false'):
            yield Trino(port)
