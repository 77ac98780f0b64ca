# For Cluster API's Tiltfile: add this checkout to provider_repos, and these names to enable_providers.
- name: infrastructure-omnebula
  config:
    label: OmnebulaInfrastructure
    image: omnebula-infrastructure
    version: v0.1.99
    go_main: ./cmd/manager
    kustomize_folder: config/infrastructure
    live_reload_deps: [go.mod, go.sum, api, cmd/manager, internal, infrastructure]
- name: bootstrap-omnebula
  config:
    label: OmnebulaBootstrap
    image: omnebula-bootstrap
    version: v0.1.99
    go_main: ./cmd/manager
    kustomize_folder: config/bootstrap
    live_reload_deps: [go.mod, go.sum, api, cmd/manager, internal, bootstrap]
- name: control-plane-omnebula
  config:
    label: OmnebulaControlPlane
    image: omnebula-controlplane
    version: v0.1.99
    go_main: ./cmd/manager
    kustomize_folder: config/controlplane
    live_reload_deps: [go.mod, go.sum, api, cmd/manager, internal, controlplane]
- name: addon-omnebula
  config:
    label: OmnebulaAddon
    image: omnebula-addons
    version: v0.1.99
    go_main: ./cmd/manager
    kustomize_folder: config/addons
    live_reload_deps: [go.mod, go.sum, api, cmd/manager, internal, addons]
