#!/bin/sh
# Unpacks the release that tools.env names into tools/.
set -eu
. ./tools.env
mkdir -p tools
curl --fail --silent --show-error --location --output tools/archive.tar.gz "$OMNEBULA_URL"
echo "$OMNEBULA_SHA256  tools/archive.tar.gz" > tools/archive.sha256
sha256sum -c tools/archive.sha256
tar -xzf tools/archive.tar.gz -C tools --strip-components=1
