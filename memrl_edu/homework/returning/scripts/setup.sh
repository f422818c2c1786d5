#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image. Its own python3 is too old for the course and must
# stay as it is, so uv finds or fetches the version that the instructor grades with.
set -euo pipefail
root="${AUTOGRADER:-/autograder}"
umask 022

python3 -m pip --version || apt-get install -y python3-pip
python3 -m pip install --quiet --target "$root/uv" uv
export UV_PYTHON_INSTALL_DIR="$root/python" UV_NO_CACHE=1
uv="$root/uv/bin/uv"
PATH=/usr/bin:/bin "$uv" venv --python "$(cat "$root/source/python-version")" "$root/venv"
"$uv" pip install --compile-bytecode --python "$root/venv" --requirement "$root/source/requirements.txt"

# Students' code runs as the user nobody. It may read the library, but not the solutions in source/.
mkdir -p "$root/library"
cp -r "$root/source/memrl_edu" "$root/library"
"$root/venv/bin/python" -m compileall -q "$root/library"
chmod -R a+rX "$root/library"
chmod a+x "$root"
