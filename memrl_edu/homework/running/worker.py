"""The process that runs a notebook's code. It takes one JSON request a line from `process.py`.

Requests and replies travel on private copies of the standard streams, and each reply repeats its request's
random token, so nothing that a cell prints or writes can pass for a result.
"""

import base64
import json
import os
import sys
import warnings
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import IO, Any

from memrl_edu.homework.running.interpreter import Interpreter

OUT_OF_MEMORY = 77  # the exit code


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    interpreter = Interpreter()
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    sys.path.insert(0, "")  # as in Jupyter
    for request in map(json.loads, requests):
        reply = partial(send, replies, request["token"])
        if "files" in request:
            prepare(request["files"], request["memory"])
            reply("outcome", {})
            continue
        if request["rewind"]:
            interpreter.restore(request["name"])
        elif request["role"] == "test":
            interpreter.save(request["name"])
        outcome = interpreter.run(
            request["source"], request["role"], request["skip"], partial(reply, "at"), request["figures"]
        )
        reply("outcome", asdict(outcome))


def send(replies: IO[bytes], token: str, kind: str, value: Any) -> None:
    replies.write(f"\n{token}{json.dumps({kind: value})}\n".encode())
    replies.flush()


def prepare(files: dict[str, str], memory: int) -> None:
    """Lay out the set's data files. On Linux, make too large an allocation fail before it is filled."""
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(base64.b64decode(data))
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


if __name__ == "__main__":
    try:
        main()
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
