"""A read-only S3 over a folder, as slow as the real one, which logs its requests.

It shares the cores with what is being timed, so it lists keys from memory and has the kernel send the files.
"""

import bisect
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from rig.aws import Aws
from rig.http import listen

BUCKET = "logs"
# About what one connection to S3 carries.
BYTES_PER_SECOND = 90e6
CHUNK_BYTES = 1 << 20
KEYS_PER_PAGE = 1000
# Sorts after anything that follows a prefix in a key.
LAST_CHARACTER = chr(0x10FFFF)


@dataclass
class Served:
    """One request, with its times in Unix seconds."""

    target: str
    started: float
    # When the wait for its first byte was over.
    answered: float
    body_bytes: int = 0


@dataclass(frozen=True)
class _Object:
    path: Path
    size: int
    headers: dict[str, str]
    listing: str


def _describe(key: str, path: Path) -> _Object:
    status = path.stat()
    etag = f'"{status.st_ino:016x}{status.st_mtime_ns:016x}"'
    modified = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(status.st_mtime))
    headers = {"ETag": etag, "Last-Modified": formatdate(status.st_mtime, usegmt=True)}
    listing = (
        f"<Contents><Key>{escape(key)}</Key><LastModified>{modified}</LastModified><ETag>{etag}</ETag>"
        f"<Size>{status.st_size}</Size><StorageClass>STANDARD</StorageClass></Contents>"
    )
    return _Object(path, status.st_size, headers, listing)


@dataclass
class SlowS3:
    """The files that a folder had at the start, as the bucket `BUCKET`."""

    objects: dict[str, _Object]
    keys: list[str]
    # The least and the most seconds before a reply begins.
    delay: tuple[float, float]
    endpoint: str = ""
    log: list[Served] = field(default_factory=list)
    jitter: random.Random = field(default_factory=lambda: random.Random(1))

    @property
    def env(self) -> dict[str, str]:
        return Aws(self.endpoint).env

    def take_log(self) -> list[Served]:
        """The requests that have come since the last call."""
        log, self.log = self.log, []
        return log

    def list_page(self, options: dict[str, str]) -> str:
        """The reply to ListObjectsV2."""
        prefix = options.get("prefix", "")
        delimiter = options.get("delimiter", "")
        most = min(int(options.get("max-keys", KEYS_PER_PAGE)), KEYS_PER_PAGE)
        end = bisect.bisect_left(self.keys, prefix + LAST_CHARACTER)
        first = max(
            bisect.bisect_left(self.keys, prefix),
            bisect.bisect_right(self.keys, options.get("start-after", "")),
        )
        index = int(options.get("continuation-token", first))
        contents: list[str] = []
        folders: list[str] = []
        while index < end and len(contents) + len(folders) < most:
            key = self.keys[index]
            cut = key.find(delimiter, len(prefix)) if delimiter else -1
            if cut < 0:
                contents.append(self.objects[key].listing)
                index += 1
            else:
                folder = key[: cut + len(delimiter)]
                folders.append(f"<CommonPrefixes><Prefix>{escape(folder)}</Prefix></CommonPrefixes>")
                index = bisect.bisect_left(self.keys, folder + LAST_CHARACTER)
        more = "<IsTruncated>false</IsTruncated>"
        if index < end:
            more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{index}</NextContinuationToken>"
        return (
            f"<ListBucketResult><Name>{BUCKET}</Name><KeyCount>{len(contents) + len(folders)}</KeyCount>"
            f"{more}{''.join(contents)}{''.join(folders)}</ListBucketResult>"
        )


def _byte_range(header: str, size: int) -> range:
    first, _, last = header.removeprefix("bytes=").partition("-")
    if not first:
        return range(max(size - int(last), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)


def _handler(store: SlowS3) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionError):  # A client may hang up once it has read enough.
                super().handle()

        def do_GET(self) -> None:
            delay = store.jitter.uniform(*store.delay)
            started = time.time()
            self.served = Served(f"{self.command} {self.path}", started, started + delay)
            store.log.append(self.served)
            time.sleep(delay)
            url = urlsplit(self.path)
            bucket, _, key = unquote(url.path).removeprefix("/").partition("/")
            if bucket != BUCKET:
                self.refuse(404, "NoSuchBucket")
            elif not key:
                self.send_xml(200, store.list_page(dict(parse_qsl(url.query))))
            elif key in store.objects:
                self.send_object(store.objects[key])
            else:
                self.refuse(404, "NoSuchKey")

        do_HEAD = do_GET

        def begin(self, status: int, length: int, headers: dict[str, str]) -> None:
            self.send_response_only(status)
            for name, value in {"Content-Length": str(length), **headers}.items():
                self.send_header(name, value)
            self.end_headers()

        def pace(self, size: int) -> None:
            """Waits until the connection could have carried this many more bytes."""
            self.served.body_bytes += size
            due = self.served.answered + self.served.body_bytes / BYTES_PER_SECOND
            time.sleep(max(due - time.time(), 0))

        def refuse(self, status: int, code: str) -> None:
            self.send_xml(status, f"<Error><Code>{code}</Code></Error>")

        def send_xml(self, status: int, text: str) -> None:
            body = text.encode()
            self.begin(status, len(body), {"Content-Type": "application/xml"})
            if self.command == "GET":
                self.pace(len(body))
                self.wfile.write(body)

        def send_object(self, stored: _Object) -> None:
            if self.headers["If-None-Match"] == stored.headers["ETag"]:
                self.begin(304, 0, stored.headers)
                return
            wanted = range(stored.size)
            if self.headers["Range"]:
                wanted = _byte_range(self.headers["Range"], stored.size)
                if not wanted:
                    self.refuse(416, "InvalidRange")
                    return
                place = f"bytes {wanted.start}-{wanted.stop - 1}/{stored.size}"
                self.begin(206, len(wanted), stored.headers | {"Content-Range": place})
            else:
                self.begin(200, len(wanted), stored.headers)
            if self.command == "HEAD":
                return
            with stored.path.open("rb") as file:
                for offset in wanted[::CHUNK_BYTES]:
                    size = min(CHUNK_BYTES, wanted.stop - offset)
                    self.pace(size)
                    self.connection.sendfile(file, offset, size)

    return Handler


@contextmanager
def slow_s3(folder: Path, delay: tuple[float, float]) -> Iterator[SlowS3]:
    paths = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    objects = {key: _describe(key, path) for key, path in paths.items()}
    store = SlowS3(objects, sorted(objects), delay)
    with listen(_handler(store)) as address:
        store.endpoint = f"http://{address}"
        yield store
