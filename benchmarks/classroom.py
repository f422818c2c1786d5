"""A class on one server: a real hub with the documented configuration, and students who run a lesson at once.

Run it as root on Linux, with the Python of the shared install (docs/jupyterhub.md). It makes temporary
accounts, and removes them. It fails if a cell does, or if a student can reach what is not theirs.
"""

import argparse
import json
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
import requests
import websocket

CONFIG = Path(__file__).parents[1] / "docs" / "jupyterhub_config.py"
GUARDS = """
import os, threadpoolctl, memrl_edu
assert {pool["num_threads"] for pool in threadpoolctl.threadpool_info()} == {1}, "BLAS has more threads"
assert not os.access(os.path.dirname(memrl_edu.__file__), os.W_OK), "the install can be written"
assert not os.access(os.path.expanduser("~%s/memrl-course"), os.R_OK), "a classmate's work can be read"
assert get_ipython().kernel.parent.transport == "ipc", "the kernel is on a TCP port"
"""


def wait(ready: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        with suppress(requests.ConnectionError):
            if ready():
                return
        time.sleep(0.5)
    raise TimeoutError(f"{what} did not start.")


class Student:
    """A temporary account, which uses the hub as a browser would."""

    def __init__(self, name: str, hub: str) -> None:
        self.name, self.password, self.browser = name, secrets.token_urlsafe(), requests.Session()
        self.hub, self.server = hub, f"{hub}/user/{name}"

    def log_in(self, password: str) -> bool:
        page = f"{self.hub}/hub/login"
        self.browser.get(page)
        form = {"username": self.name, "password": password, "_xsrf": self.browser.cookies["_xsrf"]}
        return self.browser.post(page, form, allow_redirects=False).is_redirect

    def start(self) -> None:
        assert self.log_in(self.password), f"{self.name} could not log in"
        self.browser.get(f"{self.hub}/hub/spawn")
        wait(lambda: self.opens(self.server), f"{self.name}'s server")
        self.browser.headers["X-XSRFToken"] = (
            self.browser.cookies.get("_xsrf", path=f"/user/{self.name}/") or ""
        )

    def opens(self, server: str) -> bool:
        reply = self.browser.get(f"{server}/lab")
        return reply.ok and reply.url.startswith(f"{server}/lab")

    def run(self, lesson: str, classmate: str) -> float:
        """Run every cell of the student's own copy, and return the seconds that took."""
        path, began = f"memrl-course/notebooks/{lesson}.ipynb", time.monotonic()
        cells = self.browser.get(f"{self.server}/api/contents/{path}").json()["content"]["cells"]
        kernel = self.browser.post(
            f"{self.server}/api/kernels", json={"path": "memrl-course/notebooks"}
        ).json()
        address = f"{self.server}/api/kernels/{kernel['id']}/channels"
        signed = self.browser.prepare_request(requests.Request("GET", address))
        address = address.replace("http", "ws", 1)
        with closing(websocket.create_connection(address, 900, header=dict(signed.headers))) as channel:
            for code in [*(c["source"] for c in cells if c["cell_type"] == "code"), GUARDS % classmate]:
                execute(channel, code)
        return time.monotonic() - began

    def usage(self) -> tuple[float, float]:
        """Megabytes now, with shared pages split among their users, and CPU seconds so far."""
        own = [
            process for process in psutil.process_iter(["username"]) if process.info["username"] == self.name
        ]
        return sum(p.memory_full_info().pss for p in own) / 1e6, sum(sum(p.cpu_times()[:4]) for p in own)


def execute(channel: websocket.WebSocket, code: str) -> None:
    header = {
        "msg_id": secrets.token_hex(),
        "msg_type": "execute_request",
        "version": "5.3",
        "session": "class",
    }
    content = {"code": code, "silent": False}
    channel.send(
        json.dumps(
            {"header": header, "parent_header": {}, "metadata": {}, "content": content, "channel": "shell"}
        )
    )
    while True:
        text = channel.recv()  # a widget's pictures arrive as bytes
        if isinstance(text, str) and (message := json.loads(text))["msg_type"] == "execute_reply":
            assert message["content"]["status"] == "ok", message["content"].get("evalue")
            return


@contextmanager
def account(student: Student, *groups: str) -> Iterator[Student]:
    subprocess.run(["useradd", "--create-home", "--groups", ",".join(groups), student.name], check=True)
    try:
        subprocess.run(["chpasswd"], input=f"{student.name}:{student.password}".encode(), check=True)
        yield student
    finally:
        subprocess.run(["userdel", "--force", "--remove", student.name], check=True, capture_output=True)


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def hub(address: str, group: str) -> Iterator[None]:
    """The documented hub, but for its ports and the name of its group."""
    options = [f"--JupyterHub.bind_url={address}", f"--PAMAuthenticator.allowed_groups={group}"]
    options += [
        f"--JupyterHub.hub_bind_url={free_address()}",
        f"--ConfigurableHTTPProxy.api_url={free_address()}",
    ]
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "jupyterhub", "-f", str(CONFIG), "--log-level=WARN", *options]
        process = subprocess.Popen(command, cwd=folder)
        try:
            wait(lambda: requests.get(f"{address}/hub/login").ok, "The hub")
            yield
        finally:
            process.terminate()
            process.wait()


def report(stage: str, students: list[Student]) -> None:
    megabytes, seconds = zip(*(student.usage() for student in students), strict=True)
    print(f"{stage}: {min(megabytes):.0f} to {max(megabytes):.0f} MB, ", end="")
    print(f"{min(seconds):.1f} to {max(seconds):.1f} CPU seconds so far", flush=True)


def main(size: int, lesson: str) -> None:
    group, address = f"memrl{secrets.token_hex(3)}", free_address()
    with ExitStack() as stack, ThreadPoolExecutor(size) as pool:
        subprocess.run(["groupadd", group], check=True)
        stack.callback(subprocess.run, ["groupdel", group], check=True)
        students = [
            stack.enter_context(account(Student(f"{group}s{n}", address), group)) for n in range(size)
        ]
        outsider = stack.enter_context(account(Student(f"{group}x", address)))
        stack.enter_context(hub(address, group))

        assert not outsider.log_in(outsider.password), "an account outside the class logged in"
        assert not students[0].log_in("wrong"), "a wrong password was accepted"
        list(pool.map(Student.start, students))
        assert not students[0].opens(students[1].server), "a student opened a classmate's server"
        report("Logged in", students)
        classmates = [student.name for student in [*students[1:], students[0]]]
        seconds = list(pool.map(Student.run, students, [lesson] * size, classmates))
        report(f"After {lesson}", students)
        print(f"{size} students at once on {psutil.cpu_count()} cores waited at most {max(seconds):.0f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=4, choices=range(2, 201), metavar="N")
    parser.add_argument("--lesson", default="00_start_here")
    arguments = parser.parse_args()
    main(arguments.students, arguments.lesson)
