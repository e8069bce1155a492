#!/usr/bin/env bash
# Installs the system packages that are missing, and says so before it uses sudo.
#   install-packages.sh [--tests] [PACKAGE...]
set -euo pipefail

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        echo "This needs root, so running: sudo $*" >&2
        sudo "$@"
    fi
}

has() { command -v "$1" >/dev/null; }

[[ $(uname) == Linux ]] || { echo "Cujo's boxes need Linux; use a Linux virtual machine." >&2; exit 2; }

missing=()
has bwrap || missing+=(bubblewrap)
has git || missing+=(git)
# Either of these can fetch the rest of the Python side.
has uv || [[ -x .venv/bin/uv ]] || (cd / && python3 -c 'import ensurepip') 2>/dev/null ||
    missing+=(python3-venv ca-certificates)
if [[ ${1-} == --tests ]]; then
    shift
    has curl || missing+=(curl)
    { has cc && has c++; } || missing+=(build-essential)
    { has node && has npm; } || missing+=(nodejs npm)
    compgen -G '/usr/share/rubygems-integration/all/gems/rspec-core-*' >/dev/null || missing+=(ruby-rspec)
    has chromium || missing+=(chromium)
    compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || has initdb || missing+=(postgresql)
fi
missing+=("$@")

if ((${#missing[@]})); then
    has apt-get || { echo "Install these, or your system's equivalents, and try again: ${missing[*]}" >&2; exit 2; }
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq || echo "Some package lists could not be updated; going on with the rest." >&2
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
fi

restriction=kernel.apparmor_restrict_unprivileged_userns
if grep -qsx 1 "/proc/sys/${restriction/./\/}"; then
    echo "Boxes need user namespaces, which $restriction forbids." >&2
    # It guards the whole host, so it is lifted unasked only on a throwaway CI machine.
    answer=y
    [[ -n ${CI-} ]] || read -rp "Allow them for every program, until the next boot? [y/N] " answer || answer=n
    [[ $answer == [yY]* ]] || exit 2
    as_root sysctl -q "$restriction=0"
fi
