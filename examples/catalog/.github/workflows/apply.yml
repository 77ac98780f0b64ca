# Needs the secret KUBECONFIG in the environment production. Let only the branch main deploy to that environment.
name: Apply

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: production

env:
  NAMESPACE: platform

defaults:
  run:
    shell: bash # Naming it turns pipefail on.

jobs:
  apply:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    environment: production
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          sh install-tools.sh
          echo "$PWD/tools" >> "$GITHUB_PATH"
      - name: Build the profiles
        run: |
          mkdir -p build
          omnebula profile build -n "$NAMESPACE" -f profiles > build/classes.yaml
      - name: Validate
        run: omnebula validate -n "$NAMESPACE" -f connections -f build -f clusters -f plans
      - name: Apply
        env:
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG }}
        # Classes come first, so that the API server judges the clusters by the new ones. Nothing is pruned.
        run: |
          KUBECONFIG=$(mktemp)
          export KUBECONFIG
          trap 'rm -f "$KUBECONFIG"' EXIT
          printf '%s\n' "${KUBECONFIG_TEXT:?}" > "$KUBECONFIG"
          kubectl apply --server-side --field-manager=catalog -n "$NAMESPACE" -R -f connections -f build
          kubectl wait -n "$NAMESPACE" --for=condition=VariablesReady --timeout=5m clusterclass --selector=omnebula.cluster.x-k8s.io/profile
          kubectl apply --server-side --field-manager=catalog -n "$NAMESPACE" -R -f clusters -f plans --dry-run=server
          kubectl apply --server-side --field-manager=catalog -n "$NAMESPACE" -R -f clusters -f plans
