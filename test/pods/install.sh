#!/usr/bin/env bash
# Puts the container runtime that `make test-pods` needs into bin/node, on Debian or Ubuntu.
# The packages are only unpacked: installing them would start a containerd on the host.
set -euo pipefail
bin=$(cd "$(dirname "$0")/../.." && pwd)/bin/node

rm -rf "$bin"
mkdir -p "$bin/packages"
cd "$bin/packages"
if [[ $EUID == 0 ]]; then
  apt-get update -qq
  # Unlike the others, ip needs libraries that a small system may lack.
  [[ -x /usr/sbin/ip ]] || command -v ip >/dev/null || apt-get install -qq --no-install-recommends iproute2
fi
apt-get download -qq containerd runc containernetworking-plugins
for package in *.deb; do
  dpkg --extract "$package" .
done
mv usr/bin/{containerd,containerd-shim-runc-v2,ctr} usr/sbin/runc usr/lib/cni/{ptp,host-local,loopback} "$bin"
rm -rf "$bin/packages"
