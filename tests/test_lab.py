import json
import os
import subprocess
import sys
import time
from http.client import HTTPConnection

import psutil

from memrl_edu.course import FIRST_NOTEBOOK


def test_lab_serves_the_first_notebook_on_loopback_behind_a_token(
    tmp_path, memrl=(sys.executable, "-m", "memrl_edu")
):
    folders = {f"JUPYTER_{kind.upper()}_DIR": str(tmp_path / kind) for kind in ("config", "data", "runtime")}
    command = [*memrl, "lab", "mon cours d'été", "--no-browser", "--port=0"]
    lab = subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders, stdin=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 300
        while not any(tmp_path.glob("runtime/jpserver-*-open.html")):  # written after the server's JSON file
            assert lab.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.1)
        server = json.loads(next(tmp_path.glob("runtime/jpserver-*.json")).read_bytes())

        def get(path):
            while True:
                try:
                    connection = HTTPConnection("localhost", server["port"], timeout=60)
                    connection.request("GET", path, headers={"Connection": "close"})
                    return connection.getresponse()
                except ConnectionRefusedError:
                    assert time.monotonic() < deadline
                    time.sleep(0.1)

        notebook = f"/api/contents/{FIRST_NOTEBOOK}"
        assert get(notebook).status == 403
        assert json.load(get(f"{notebook}?token={server['token']}"))["type"] == "notebook"
        assert get("/").getheader("Location").startswith(f"/lab/tree/{FIRST_NOTEBOOK}")
        assert (tmp_path / "mon cours d'été" / FIRST_NOTEBOOK).is_file()
        sockets = psutil.Process(server["pid"]).net_connections()
        listening = {socket.laddr.ip for socket in sockets if socket.status == psutil.CONN_LISTEN}
        assert listening and listening <= {"127.0.0.1", "::1"}
    finally:
        started = psutil.Process(lab.pid).children(recursive=True) if lab.poll() is None else []
        for process in reversed(started):
            process.terminate()
        lab.wait(60)
