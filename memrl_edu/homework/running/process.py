"""One worker process, watched from outside so that its limits hold whatever it runs."""

import base64
import contextlib
import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from memrl_edu import checks
from memrl_edu.errors import MemrlError
from memrl_edu.homework.running.interpreter import Outcome
from memrl_edu.homework.running.sandbox import ENVIRONMENT
from memrl_edu.homework.running.worker import OUT_OF_MEMORY

MAX_PROCESSES = 64
MAX_REPLY = 16 * 2**20  # bytes
WAITING = 3  # a cell that sleeps, or waits for a busy machine, gets this many times its CPU allowance
NEW_PROCESS_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # keeps Windows' Ctrl-C from a worker


@dataclass(frozen=True)
class Limits:
    timeout: float = 30  # CPU seconds for one cell
    memory: int = 2048  # megabytes for one notebook

    def __post_init__(self) -> None:
        checks.between("timeout", self.timeout, 1, 3600)
        checks.whole("memory", self.memory, 512, 2**20)


@dataclass(frozen=True)
class Setting:
    """Where code runs, and within what bounds."""

    limits: Limits = Limits()
    confinement: Sequence[str] = ()
    files: dict[str, bytes] = field(default_factory=dict)  # to lay out in the scratch folder
    folder: Path | None = None  # to work in, in place of a scratch folder
    seconds: float | None = None  # for the whole notebook, if that must be less than usual
    user: int | None = None  # to run as, where root is grading without a sandbox
    cancelled: threading.Event = field(default_factory=threading.Event)


class Killed(Exception):
    """The process was lost, or had to be ended."""


class GaveUp(MemrlError):
    """The notebook has no result."""


class Process:
    """One worker, watched from outside."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.at: int | None = None  # the statement that it is running
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        options: dict[str, Any] = {"env": ENVIRONMENT if setting.confinement else os.environ | ENVIRONMENT}
        if setting.user is not None:
            shutil.chown(self.scratch.name, setting.user)
            home = ENVIRONMENT | {"HOME": self.scratch.name}
            options = {"env": home, "user": setting.user, "group": setting.user, "extra_groups": []}
        self.popen = psutil.Popen(
            [*setting.confinement, sys.executable, "-P", "-m", "memrl_edu.homework.running.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=setting.folder or self.scratch.name,
            start_new_session=True,
            creationflags=NEW_PROCESS_GROUP,
            **options,
        )
        files = {name: base64.b64encode(data).decode() for name, data in setting.files.items()}
        try:
            self.ask({"files": files, "memory": setting.limits.memory * 2**20}, timeout=60)
        except BaseException as error:
            self.close()
            if isinstance(error, Killed):
                raise GaveUp("Python would not start for this notebook") from None
            raise

    def ask(self, request: dict[str, Any], timeout: float) -> Outcome:
        """Send a request and wait for its outcome, within the limits."""
        replies: list[Outcome] = []
        self.at = None
        talk = threading.Thread(target=self.exchange, args=(request, replies), daemon=True)
        talk.start()
        started, earlier = time.monotonic(), None
        while True:
            talk.join(0.2)
            if replies:
                return replies[0]
            if self.setting.cancelled.is_set():
                raise GaveUp("grading was interrupted")
            if not talk.is_alive() or self.popen.poll() is not None:
                with contextlib.suppress(psutil.TimeoutExpired):
                    if self.popen.wait(1) == OUT_OF_MEMORY:
                        raise Killed("The code ran out of memory.")
                raise Killed("The code ended or crashed Python.")
            cpu, memory, processes = self.usage()
            earlier = cpu if earlier is None else earlier
            if memory > self.setting.limits.memory * 2**20:
                raise Killed("The code ran out of memory.")
            if processes > MAX_PROCESSES:
                raise Killed("The code started too many processes.")
            if cpu - earlier > timeout or time.monotonic() - started > WAITING * timeout:
                raise Killed("The code ran out of time. Look for an endless loop.")

    def exchange(self, request: dict[str, Any], replies: list[Outcome]) -> None:
        """The blocking part of `ask`. It ends without a reply if the worker does."""
        token = secrets.token_hex(16)
        with contextlib.suppress(OSError, ValueError, TypeError):
            self.popen.stdin.write(json.dumps({"token": token, **request}).encode() + b"\n")
            self.popen.stdin.flush()
            while not replies and (line := self.popen.stdout.readline(MAX_REPLY)):
                if line.startswith(token.encode()):
                    reply = json.loads(line[len(token) :])
                    if "outcome" in reply:
                        replies.append(Outcome(**reply["outcome"]))
                    else:
                        self.at = reply["at"]

    def family(self) -> list[psutil.Process]:
        try:
            return [self.popen, *self.popen.children(recursive=True)]
        except psutil.Error:
            return []

    def usage(self) -> tuple[float, int, int]:
        """The CPU seconds, bytes and number of the worker and all that it has started."""
        cpu, memory, family = 0.0, 0, self.family()
        for process in family:
            with contextlib.suppress(psutil.Error):
                cpu += sum(process.cpu_times()[:4])
                memory += process.memory_info().rss
        return cpu, memory, len(family)

    def close(self) -> None:
        """End the worker and all that it has started."""
        for process in self.family():
            with contextlib.suppress(psutil.Error):
                process.kill()
        if sys.platform != "win32" and not self.setting.confinement:
            with contextlib.suppress(OSError):  # orphans, which a sandbox would have taken with it
                os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()
        with contextlib.suppress(OSError):
            self.popen.stdin.close()
        self.popen.stdout.close()
        self.scratch.cleanup()
