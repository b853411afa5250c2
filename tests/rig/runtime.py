"""Runs a function's real binary the way Lambda does, behind the runtime API and the Invoke API."""

import json
import queue
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from rig.aws import ACCOUNT, REGION
from rig.http import Reply, Request, serve

MAX_REQUEST_BYTES = 6_291_456
MAX_REPLY_BYTES = 6_291_556


class FunctionError(Exception):
    """The function returned an error, crashed, ran out of time or broke a size limit."""

    def __init__(self, error_type: str, message: str) -> None:
        super().__init__(f"{error_type}: {message}")
        self.error_type = error_type
        self.message = message


@dataclass
class _Invocation:
    payload: bytes
    deadline: float
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    reply: Future[bytes] = field(default_factory=Future)


class _Sandbox:
    """One process, and the runtime API that only it talks to."""

    def __init__(self, function: "Function") -> None:
        self._function = function
        self._inbox: queue.Queue[_Invocation | None] = queue.Queue()
        self._current: _Invocation | None = None
        self._resources = ExitStack()
        address = self._resources.enter_context(serve(self._runtime_api))
        with function.log_file.open("ab") as log:
            env = function.env | {"AWS_LAMBDA_RUNTIME_API": address}
            self.process = subprocess.Popen(
                [function.binary], env=env, cwd=function.cwd, stdout=log, stderr=log
            )

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self._inbox.put(None)
        self._resources.close()

    def run(self, invocation: _Invocation) -> bytes:
        self._current = invocation
        self._inbox.put(invocation)
        while True:
            try:
                return invocation.reply.result(timeout=0.05)
            except TimeoutError:
                if (status := self.process.poll()) is not None:
                    message = f"exit status {status}\n{self._function.logs[-2000:]}"
                    raise FunctionError("Runtime.ExitError", message) from None
                if time.time() > invocation.deadline:
                    self.stop()
                    raise FunctionError("Sandbox.Timedout", "Task timed out") from None

    def _runtime_api(self, request: Request) -> Reply:
        if request.path.endswith("/invocation/next"):
            return self._next()
        assert self._current, "the function answered before it was invoked"
        reply = self._current.reply
        if request.path.endswith("/error"):
            error = json.loads(request.body)
            reply.set_exception(FunctionError(error["errorType"], error["errorMessage"]))
        elif len(request.body) > MAX_REPLY_BYTES:
            reply.set_exception(FunctionError("Function.ResponseSizeTooLarge", f"{len(request.body)} bytes"))
            return Reply(413)
        else:
            reply.set_result(request.body)
        return Reply(202)

    def _next(self) -> Reply:
        invocation = self._inbox.get()
        if invocation is None:
            return Reply(410)
        headers = {
            "Content-Type": "application/json",
            "Lambda-Runtime-Aws-Request-Id": invocation.id,
            "Lambda-Runtime-Deadline-Ms": str(int(invocation.deadline * 1000)),
            "Lambda-Runtime-Invoked-Function-Arn": self._function.arn,
        }
        return Reply(200, invocation.payload, headers)


class Function:
    """A context manager. Up to `processes` copies of `binary` start as they are needed.

    `env` is their whole environment, beside Lambda's own variables. An invocation waits for a free
    process, so a function that invokes itself at `endpoint` needs at least two.
    """

    def __init__(
        self,
        binary: str | Path,
        env: Mapping[str, str],
        name: str = "function",
        timeout: float = 900,
        processes: int = 1,
        cwd: Path | None = None,
    ) -> None:
        self.binary = Path(binary).absolute()
        self.name = name
        self.arn = f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{name}"
        self.timeout = timeout
        self.cwd = cwd
        self.env = {
            "AWS_LAMBDA_FUNCTION_NAME": name,
            "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "3008",
            "AWS_LAMBDA_LOG_GROUP_NAME": f"/aws/lambda/{name}",
            "AWS_LAMBDA_LOG_STREAM_NAME": "local",
            "AWS_EC2_METADATA_DISABLED": "true",
            **env,
        }
        self.invocations = 0
        self._processes = processes
        self._sandboxes: list[_Sandbox] = []
        self._counting = threading.Lock()
        # Last in, first out, so that a warm process is used before a new one starts.
        self._idle: queue.LifoQueue[_Sandbox | None] = queue.LifoQueue()
        for _ in range(processes):
            self._idle.put(None)
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        self.log_file = Path(self._resources.enter_context(tempfile.NamedTemporaryFile()).name)
        self.endpoint = f"http://{self._resources.enter_context(serve(self._invoke_api))}"
        self.env.setdefault("AWS_ENDPOINT_URL_LAMBDA", self.endpoint)
        return self

    def __exit__(self, *_: object) -> None:
        for sandbox in self._sandboxes:
            sandbox.stop()
        self._resources.close()

    @property
    def logs(self) -> str:
        """All that the processes have written to standard output and standard error."""
        return self.log_file.read_text(errors="replace")

    @property
    def pid(self) -> int:
        """The process that started last."""
        return self._sandboxes[-1].process.pid

    def invoke(self, event: Any) -> Any:
        """The function's reply to `event`. Bytes are sent as they are, anything else as JSON."""
        payload = event if isinstance(event, bytes) else json.dumps(event, separators=(",", ":")).encode()
        return json.loads(self.invoke_raw(payload))

    def invoke_raw(self, payload: bytes) -> bytes:
        if len(payload) > MAX_REQUEST_BYTES:
            raise FunctionError("RequestTooLargeException", f"{len(payload)} bytes")
        with self._counting:
            self.invocations += 1
        sandbox = self._idle.get()
        try:
            if sandbox is None or sandbox.process.poll() is not None:
                sandbox = _Sandbox(self)
                self._sandboxes.append(sandbox)
            return sandbox.run(_Invocation(payload, time.time() + self.timeout))
        finally:
            self._idle.put(sandbox)

    def _invoke_api(self, request: Request) -> Reply:
        names = (self.name, self.arn)
        if unquote(request.path) not in [f"/2015-03-31/functions/{name}/invocations" for name in names]:
            return _refusal(404, "ResourceNotFoundException")
        if len(request.body) > MAX_REQUEST_BYTES:
            return _refusal(413, "RequestTooLargeException")
        if self._processes == 1 and self._idle.empty():  # It would wait for its own caller.
            return _refusal(429, "TooManyRequestsException")
        try:
            return Reply(200, self.invoke_raw(request.body or b"{}"))
        except FunctionError as error:
            body = json.dumps({"errorType": error.error_type, "errorMessage": error.message})
            return Reply(200, body.encode(), {"X-Amz-Function-Error": "Unhandled"})


def _refusal(status: int, error_type: str) -> Reply:
    return Reply(status, json.dumps({"message": error_type}).encode(), {"X-Amzn-ErrorType": error_type})
