"""A class on one Linux server. docs/jupyterhub.md says how to install and start it."""

import os
import sys
from pathlib import Path

c = get_config()  # noqa: F821
programs = Path(sys.executable).parent  # the shared install, which the hub itself runs from

# Who may log in: the server's own accounts, by their passwords, if they are in this group.
c.JupyterHub.authenticator_class = "pam"
c.PAMAuthenticator.allowed_groups = {"memrl-students"}

# Passwords must not cross a network in the clear, so the hub listens on this machine only.
c.JupyterHub.bind_url = "http://127.0.0.1:8000"

# Each server runs as its student, and first makes or updates that student's copy of the course. The umask
# keeps the copy from classmates. If the copy fails, as on a full disk, the student can still log in.
start = 'umask 077; memrl init memrl-course; exec jupyterhub-singleuser "$@"'
c.Spawner.cmd = ["/bin/sh", "-c", start, "start"]
c.Spawner.default_url = "/lab/tree/memrl-course/notebooks/00_start_here.ipynb"
c.Spawner.args = [
    "--KernelManager.transport=ipc",  # on a TCP port, any account could listen to a kernel's outputs
    "--MappingKernelManager.cull_idle_timeout=7200",  # free the memory of notebooks left behind
    "--LabApp.extension_manager=readonly",
]
c.Spawner.http_timeout = 300  # a whole class logs in at once

# Our matrices are small. More threads would only take the cores from classmates.
c.Spawner.environment = {
    "PATH": os.pathsep.join([str(programs), "/usr/local/bin", "/usr/bin", "/bin"]),
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "2",  # what "all cores" means to a sweep over seeds
}
