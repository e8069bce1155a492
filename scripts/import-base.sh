#!/usr/bin/env bash
# Makes a base for `cujo image build --base` from Debian's packages, for an engine that can pull no image.
#   import-base.sh TAG
set -euo pipefail

mmdebstrap --quiet --variant=apt --include=ca-certificates \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
    bookworm - | docker import - "$1"
