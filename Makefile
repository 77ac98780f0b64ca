# One set of build flags for every target, so that Go's build cache is shared between them.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false

LDFLAGS := -s -w
PROVIDERS := infrastructure bootstrap controlplane addons
TEST_TIMEOUT ?= 20m
E2E_TIMEOUT ?= 60m
E2E_PROCS ?= 3
OMNEBULA_SANDBOX ?= $(CURDIR)/.sandbox

# $(call stamp,MODULE) gives the linker flags with which a Cluster API program reports its module's version.
stamp = $(shell go list -m -f '{{.Version}}' $(1) | \
	sed -E 's|^v([0-9]+)\.([0-9]+).*|-X $(1)/version.gitVersion=& -X $(1)/version.gitMajor=\1 -X $(1)/version.gitMinor=\2|')

.DEFAULT_GOAL := help
.PHONY: release help build upstream tools generate verify lint vet test test-unit test-e2e test-faults test-pods bench demo clean

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

# go build leaves an output alone when it is current, so these need no prerequisites.
build: upstream ## Build omnebula, manager and the Cluster API programs into bin/.
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/omnebula ./cmd/manager
	go run ./hack/manifests bin

upstream: ## Build only the Cluster API programs, at the versions in go.mod.
	go build -ldflags '$(LDFLAGS) $(call stamp,sigs.k8s.io/cluster-api)' -o bin/capi-core sigs.k8s.io/cluster-api/core
	go build -ldflags '$(LDFLAGS) $(call stamp,sigs.k8s.io/cluster-api)' -o bin/clusterctl sigs.k8s.io/cluster-api/cmd/clusterctl
	go build -ldflags '$(LDFLAGS) $(call stamp,sigs.k8s.io/cluster-api)' -o bin/capi-kubeadm-bootstrap sigs.k8s.io/cluster-api/bootstrap/kubeadm
	go build -ldflags '$(LDFLAGS)' -o bin/capi-operator sigs.k8s.io/cluster-api-operator/cmd

tools: ## Put kube-apiserver, kube-controller-manager and kubectl into bin/.
	go run ./hack/tools bin

generate: ## Regenerate deepcopy code, CRDs, RBAC roles and the API reference.
	go tool controller-gen object paths=./api/...
	@set -ex; for provider in $(PROVIDERS); do \
		go tool controller-gen crd paths=./api/$$provider/... output:crd:dir=config/$$provider/crd; \
		hack/list-crds.sh config/$$provider/crd; \
		go tool controller-gen rbac:roleName=manager paths=./$$provider/... output:rbac:dir=config/$$provider/rbac; \
	done
	go run ./hack/reference config docs/reference

verify: ## Check that generated files and go.mod are current and that the code is formatted.
	hack/verify.sh

vet: ## Run go vet on all code.
	go vet ./...

lint: ## Run golangci-lint on all code, installing it if needed.
	hack/golangci-lint.sh run ./...

# The sample of faults and the end-to-end suite each keep two cores busy, so nothing runs beside them.
test: test-unit ## Run test-unit, a sample of test-faults, and test-e2e.
	go test -timeout $(E2E_TIMEOUT) ./test/faults
	@$(MAKE) --no-print-directory test-e2e

test-unit: build tools ## Run every test but test-faults, test-e2e and test-pods.
	packages=$$(go list ./...) && go test -timeout $(TEST_TIMEOUT) $$(echo "$$packages" | grep -Ev '/test/(e2e|faults|pods)(/|$$)')

# The specs mostly wait, so several run side by side. Each process has a sandbox of its own, which takes about 1.5 GiB.
test-e2e: build tools ## Run the end-to-end suite; FOCUS=regexp picks specs, in one process.
	go tool ginkgo run -v $(if $(CI),--no-color) --procs=$(if $(FOCUS),1,$(E2E_PROCS)) --timeout=$(E2E_TIMEOUT) --focus="$$FOCUS" ./test/e2e

test-faults: build tools ## Try every crash point, run every other fault test in full, and print the counts.
	go test -count=1 -v -timeout 0 ./test/faults -faults.all

# It needs Linux, containerd and root; AS_ROOT='sudo -E' runs only the test itself as root.
test-pods: build tools ## Run the image as pods under a real kubelet, in namespaces of their own.
	go build -ldflags '$(LDFLAGS)' -o bin/pause ./test/pods/pause
	go test -c -o bin/pods.test ./test/pods
	$(AS_ROOT) env PATH="$(CURDIR)/bin/node:$$PATH" bin/pods.test -test.v -test.timeout $(TEST_TIMEOUT) -pods

# It needs Linux, and cores that do nothing else.
bench: build tools ## Time the providers against a floor; BENCH_FLAGS='--sizes=100' runs one size.
	go build -ldflags '$(LDFLAGS)' -o bin/ ./test/bench
	bin/bench $$BENCH_FLAGS

demo: build tools ## Start the sandbox and create a cluster in it.
	OMNEBULA_SANDBOX="$(OMNEBULA_SANDBOX)" bin/omnebula sandbox demo

# The shell reads the variables, so that make puts no text of the caller's into a command.
release: ## Write dist/. VERSION=vX.Y.Z [REGISTRY=] [RELEASES_URL=] [ARCHES="amd64 arm64"] [OSES="linux darwin"]
	@go run ./hack/release -version "$$VERSION" -registry "$$REGISTRY" -releases-url "$$RELEASES_URL" -arches "$$ARCHES" -oses "$$OSES"

clean: ## Remove bin/ and dist/. A sandbox is left alone.
	rm -rf bin dist
