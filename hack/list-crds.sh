#!/usr/bin/env bash
# Writes the kustomization that lists the generated CRDs in a folder.
set -euo pipefail
export LC_ALL=C
cd "$1"
{
  printf '%s\n' '# Written by make generate.' 'apiVersion: kustomize.config.k8s.io/v1beta1' 'kind: Kustomization' 'resources:'
  printf '  - %s\n' *_*.yaml
} >kustomization.yaml
