"""Lets DuckDB read the slow store over HTTP, with a HEAD for each Parquet file and a GET for each read.

DuckDB's own `httpfs` extension comes only from DuckDB's servers. conda-forge's build of it is unsigned, and
is for an older DuckDB.
"""

import threading
from datetime import datetime
from email.message import Message
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection
from io import BytesIO
from typing import Any

from fsspec import AbstractFileSystem


class HttpFiles(AbstractFileSystem):  # type: ignore[misc]
    protocol = "store"
    # Otherwise fsspec would give each run the same instance, with what it had learned.
    cachable = False

    def __init__(self, address: str) -> None:
        super().__init__()
        self.address = address
        self.idle: list[HTTPConnection] = []
        self.heads: dict[str, Message] = {}

    def request(self, method: str, path: str, headers: dict[str, str]) -> tuple[Message, bytes]:
        try:
            connection = self.idle.pop()
        except IndexError:
            connection = HTTPConnection(self.address)
        connection.request(method, f"/{path}", headers=headers)
        reply = connection.getresponse()
        body = reply.read()
        self.idle.append(connection)
        if reply.status not in (200, 206):
            raise OSError(f"{method} {path} gave {reply.status}")
        return reply.headers, body

    def head_once(self, path: str) -> Message:
        path = self._strip_protocol(path)
        if path not in self.heads:
            self.heads[path], _ = self.request("HEAD", path, {})
        return self.heads[path]

    def glob(self, path: str, **_: Any) -> list[str]:
        """Files are always named in full, so there is nothing to ask the store."""
        return [self._strip_protocol(path)]

    def size(self, path: str) -> int:
        return int(self.head_once(path)["Content-Length"])

    def modified(self, path: str) -> datetime:
        return parsedate_to_datetime(self.head_once(path)["Last-Modified"])

    def open(self, path: str, *_: Any, **__: Any) -> "HttpFile | BytesIO":
        path = self._strip_protocol(path)
        if path.endswith(".parquet"):
            return HttpFile(self, path)
        # An object of raw/ is read from start to end, so one request is enough.
        self.heads[path], body = self.request("GET", path, {})
        return BytesIO(body)


class HttpFile(threading.local):
    """Each thread has its own place in it, since DuckDB's threads share a file and seek before they read."""

    def __init__(self, files: HttpFiles, path: str) -> None:
        self.files = files
        self.path = path
        self.place = 0

    def seek(self, place: int) -> None:
        self.place = place

    def tell(self) -> int:
        return self.place

    def read(self, size: int) -> bytes:
        end = min(self.place + size, self.files.size(self.path))
        if end <= self.place:
            return b""
        _, data = self.files.request("GET", self.path, {"Range": f"bytes={self.place}-{end - 1}"})
        self.place = end
        return data

    def close(self) -> None:
        pass
