# Needs the repository secrets OMNI_ENDPOINT and OMNI_SERVICE_ACCOUNT_KEY, a key with the role Reader.
name: Check

# Never pull_request_target, which would give a fork's files the secrets.
on: pull_request

permissions:
  contents: read

env:
  NAMESPACE: platform

defaults:
  run:
    shell: bash # Naming it turns pipefail on.

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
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
      - name: Compare with Omni
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          OMNI_ENDPOINT: ${{ secrets.OMNI_ENDPOINT }}
          OMNI_SERVICE_ACCOUNT_KEY: ${{ secrets.OMNI_SERVICE_ACCOUNT_KEY }}
        # Exit code 1 means that there are differences, which is what a pull request is for.
        run: omnebula diff -n "$NAMESPACE" -f connections -f build -f clusters || [ $? -eq 1 ]
