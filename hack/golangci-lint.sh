#!/usr/bin/env bash
# Runs the pinned golangci-lint: from PATH if that is the right version, else installed into bin/.
set -euo pipefail

version=2.12.2
prefix="$(cd "$(dirname "$0")/.." && pwd)/bin/.golangci-lint-$version"
# Cached findings name files by their full path. Those from a checkout that has since gone lose their nolint comments.
export GOLANGCI_LINT_CACHE="${GOLANGCI_LINT_CACHE:-$prefix-cache}"

if [[ "$(golangci-lint version --short 2>/dev/null)" =~ ^v?"$version"$ ]]; then
  exec golangci-lint "$@"
fi
# conda-forge's build does not report its version, so a marker tells a finished installation.
if [[ ! -e "$prefix/installed" ]]; then
  echo "Installing golangci-lint $version" >&2
  rm -rf "$prefix"
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "golangci-lint=$version" >&2
  else
    # With a version suffix, go install ignores our go.mod.
    GOBIN="$prefix/bin" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
  fi
  touch "$prefix/installed"
fi
exec "$prefix/bin/golangci-lint" "$@"
