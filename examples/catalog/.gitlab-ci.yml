# Set these in Settings > CI/CD > Variables:
#   OMNI_ENDPOINT, OMNI_SERVICE_ACCOUNT_KEY   Omni, and a masked key with the role Reader
#   KUBECONFIG                                type File, protected, for the environment production only
stages: [check, diff, apply]

variables:
  NAMESPACE: platform

default:
  image: buildpack-deps:trixie-curl
  before_script:
    - set -o pipefail
    - sh install-tools.sh
    - export PATH="$PWD/tools:$PATH"
    - mkdir -p build
    - omnebula profile build -n "$NAMESPACE" -f profiles > build/classes.yaml

validate:
  stage: check
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - omnebula validate -n "$NAMESPACE" -f connections -f build -f clusters -f plans

diff:
  stage: diff
  rules:
    # A fork's pipeline runs in the fork, without your variables. Never run one in this project: it brings its own copy of this file.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
  script:
    # Exit code 1 means that there are differences, which is what a merge request is for.
    - omnebula diff -n "$NAMESPACE" -f connections -f build -f clusters || [ $? -eq 1 ]

apply:
  stage: apply
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  environment: production
  resource_group: production
  script:
    # Without it, kubectl would turn to the cluster that the runner is in.
    - test -s "${KUBECONFIG:?}"
    # Classes come first, so that the API server judges the clusters by the new ones. Nothing is pruned.
    - kubectl apply --server-side --field-manager=catalog -n "$NAMESPACE" -R -f connections -f build
    - kubectl wait -n "$NAMESPACE" --for=condition=VariablesReady --timeout=5m clusterclass --selector=omnebula.cluster.x-k8s.io/profile
    - kubectl apply --server-side --field-manager=catalog -n "$NAMESPACE" -R -f clusters -f plans --dry-run=server
    - kubectl apply --server-side --field-manager=catalog -n "$NAMESPACE" -R -f clusters -f plans
