#!/usr/bin/env bash
# Makes .venv from the hashed lock, fetching uv and Python if they are missing. It needs no root.
set -euo pipefail
cd "$(dirname "$0")/.."

stamp=.venv/.made-from
wanted=$(pwd && sha256sum requirements.lock pyproject.toml)
[[ -x .venv/bin/python && -f $stamp && $(<"$stamp") == "$wanted" ]] && exit

# A pyenv shim fails unless its version is the active one, so the installs behind the shims come first.
find_python() {
    for python in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[2-9]*/bin/python3 python3 python3.1{2..9}; do
        "$python" -c 'import sys; assert sys.version_info >= (3, 12); print(sys.executable)' 2>/dev/null && return
    done
    echo 3.12  # for uv to fetch
}

echo "Making .venv from requirements.lock" >&2
uv=$(command -v .venv/bin/uv || command -v uv || echo .tools/bin/uv)
if [[ ! -x $uv ]]; then
    # From the root, where no .python-version can name a Python that pyenv lacks.
    (cd / && python3 -m venv "$OLDPWD/.tools")
    # The entry's last line has no backslash.
    sed -n '/^uv==/,/[^\\]$/p' requirements.lock >.tools/uv.lock.txt
    .tools/bin/pip install --quiet --disable-pip-version-check --require-hashes -r .tools/uv.lock.txt
fi

# uv does not read pip's settings, and a company's mirror is usually named only there.
index=${PIP_INDEX_URL:-$(cd / && python3 -m pip config get global.index-url 2>/dev/null || true)}
[[ -z $index ]] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}

[[ -x .venv/bin/python ]] || "$uv" venv --quiet --clear --python "$(find_python)" .venv
# Bytecode is written now, or else every start would compile the libraries wherever Python is told not to keep it.
"$uv" pip install --quiet --compile-bytecode --python .venv/bin/python --require-hashes -r requirements.lock
.venv/bin/uv pip install --quiet --python .venv/bin/python --no-deps --editable .
.venv/bin/python -m compileall -q cujo_service sandbox sensors
echo "$wanted" >"$stamp"
