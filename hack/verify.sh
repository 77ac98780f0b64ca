#!/usr/bin/env bash
# Fails if go.mod is not tidy, a Go file is not formatted, or `make generate` would change anything.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() {
  echo "$1" >&2
  exit 1
}

go mod tidy -diff || fail "go.mod or go.sum is out of date: run 'go mod tidy'."

unformatted=$(find . \( -name '.?*' -o -path ./bin -o -path ./dist \) -prune -o -name '*.go' -exec "$(go env GOROOT)/bin/gofmt" -l {} +)
[[ -z "$unformatted" ]] || fail "Run gofmt -w on:"$'\n'"$unformatted"

# Generating afresh in a copy leaves the work tree alone, and also shows files that should no longer exist.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
for entry in *; do
  [[ "$entry" == bin || "$entry" == dist ]] || cp -R "$entry" "$copy/"
done
rm -f "$copy"/config/*/crd/*.cluster.x-k8s.io_*.yaml "$copy"/config/*/rbac/role.yaml "$copy"/docs/reference/*
make --no-print-directory -C "$copy" generate
for dir in api config docs/reference; do
  diff -ru "$dir" "$copy/$dir" || fail "Generated files are out of date: run 'make generate', and delete any that it no longer writes."
done
