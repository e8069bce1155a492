#!/bin/sh
# Gives the image Node 20 or later with npm, from the base's own package sources, unless it has them.
set -eu

has_node() { node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' 2>/dev/null; }

if ! has_node || ! command -v npm; then
    release=
    if grep -qx VERSION_CODENAME=bookworm /etc/os-release; then
        # Debian 12 stops at Node 18. The same mirror has Debian 13.
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | head -n 1)
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" \
            >/etc/apt/sources.list.d/trixie.list
        printf 'Package: *\nPin: release n=trixie\nPin-Priority: 100\n' >/etc/apt/preferences.d/trixie
        apt-get update
        release=--target-release=trixie
    fi
    apt-get install -y --no-install-recommends $release nodejs libnode-dev node-corepack
    has_node || { echo "this base has no Node 20 or later; choose a newer one" >&2; exit 1; }

    # Debian's npm is old, and brings hundreds of packages that every project could then import without declaring.
    export HOME=/tmp/build NODE_EXTRA_CA_CERTS=/tmp/build/ca-bundle.pem
    [ -z "$NPM_REGISTRY" ] || export COREPACK_NPM_REGISTRY="${NPM_REGISTRY%/}" npm_config_registry="$NPM_REGISTRY"
    corepack npm@11 install --global --prefix /usr/local npm@11
fi

ln -s "$(node -p 'path.resolve(process.execPath, "../..")')" /opt/node-headers
