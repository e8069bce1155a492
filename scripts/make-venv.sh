#!/usr/bin/env bash
# Makes .venv from the hashed lock, fetching uv and Python if they are missing. It needs no root.
set -euo pipefail
cd "$(dirname "$0")/.."

stamp=.venv/.made-from
wanted=$(pwd && sha256sum requirements.lock pyproject.toml)
[[ -x .venv/bin/python && -f $stamp && $(<"$stamp") == "$wanted" ]] && exit

# Puts one package of the lock into .tools, an environment of whichever Python this machine has.
bootstrap() {
    # From the root, where no .python-version can name a Python that pyenv lacks.
    [[ -x .tools/bin/pip ]] || (cd / && python3 -m venv "$OLDPWD/.tools")
    # An entry's last line has no backslash.
    sed -n "/^$1==/,/[^\\\\]\$/p" requirements.lock >".tools/$1.lock.txt"
    .tools/bin/pip install --quiet --disable-pip-version-check --no-deps --require-hashes -r ".tools/$1.lock.txt" >&2
}

find_python() {
    # An Actions runner keeps its other Pythons off the PATH.
    for python in python3 python3.1{2..9} ${RUNNER_TOOL_CACHE:+"$RUNNER_TOOL_CACHE"/Python/3.*/*/bin/python3}; do
        (cd / && "$python" -c 'import sys; assert sys.version_info >= (3, 12); print(sys.executable)') 2>/dev/null && return
    done
    # Outside the checkout, so that every clone shares one download.
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/cujo/python-3.12
    if [[ ! -f $prefix/.complete ]]; then
        echo "This machine has no Python 3.12 or later; fetching one from conda-forge into $prefix" >&2
        bootstrap py-rattler && .tools/bin/python scripts/fetch_python.py 3.12 "$prefix" >&2 || return
    fi
    echo "$prefix/bin/python3"
}

echo "Making .venv from requirements.lock" >&2
uv=$(command -v .venv/bin/uv || command -v uv || echo .tools/bin/uv)
[[ -x $uv ]] || bootstrap uv

# uv does not read pip's settings, and a company's mirror is usually named only there.
index=${PIP_INDEX_URL:-$(cd / && python3 -m pip config get global.index-url 2>/dev/null || true)}
[[ -z $index ]] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}

if [[ ! -x .venv/bin/python ]]; then
    python=$(find_python)
    "$uv" venv --quiet --clear --python "$python" .venv
fi
# Bytecode is written now, or else every start would compile the libraries wherever Python is told not to keep it.
"$uv" pip install --quiet --compile-bytecode --python .venv/bin/python --require-hashes -r requirements.lock
.venv/bin/uv pip install --quiet --python .venv/bin/python --no-deps --editable .
.venv/bin/python -m compileall -q cujo_service sandbox sensors
echo "$wanted" >"$stamp"
