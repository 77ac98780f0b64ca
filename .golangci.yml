version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - ginkgolinter
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    # Imports go one way: cmd -> providers -> internal -> api.
    depguard:
      rules:
        api:
          files: ["${config-path}/api/**"]
          list-mode: lax
          allow: [github.com/omnebula/omnebula/api]
          deny:
            - pkg: github.com/omnebula/omnebula
              desc: the API packages import nothing else of ours
        internal:
          files: ["${config-path}/internal/**"]
          list-mode: lax
          # The root package only embeds files.
          allow: [github.com/omnebula/omnebula$, github.com/omnebula/omnebula/api, github.com/omnebula/omnebula/internal]
          deny:
            - pkg: github.com/omnebula/omnebula
              desc: internal packages import only each other and api
        infrastructure:
          files: ["${config-path}/infrastructure/**"]
          list-mode: lax
          allow: [github.com/omnebula/omnebula/api, github.com/omnebula/omnebula/internal, github.com/omnebula/omnebula/infrastructure]
          deny: &providers
            - pkg: github.com/omnebula/omnebula
              desc: a provider imports only itself, internal and api; providers meet in API objects
        bootstrap:
          files: ["${config-path}/bootstrap/**"]
          list-mode: lax
          allow: [github.com/omnebula/omnebula/api, github.com/omnebula/omnebula/internal, github.com/omnebula/omnebula/bootstrap]
          deny: *providers
        controlplane:
          files: ["${config-path}/controlplane/**"]
          list-mode: lax
          allow: [github.com/omnebula/omnebula/api, github.com/omnebula/omnebula/internal, github.com/omnebula/omnebula/controlplane]
          deny: *providers
        addons:
          files: ["${config-path}/addons/**"]
          list-mode: lax
          allow: [github.com/omnebula/omnebula/api, github.com/omnebula/omnebula/internal, github.com/omnebula/omnebula/addons]
          deny: *providers
        simulators:
          # Everything but those who run them, so that the manager cannot reach them through another package either.
          files:
            - "!$test"
            - "!${config-path}/internal/sandbox/**"
            - "!${config-path}/internal/cli/**"
            - "!${config-path}/cmd/omnebula/**"
            - "!${config-path}/test/**"
            - "!${config-path}/internal/secretrole/rolestest/**"
            - "!${config-path}/internal/lifecycle/lifecycletest/**"
          list-mode: lax
          deny:
            - pkg: github.com/omnebula/omnebula/internal/sandbox
              desc: providers and the manager know nothing of the simulators
            - pkg: github.com/omnebula/omnebula/internal/cli
              desc: the command line brings the simulators with it
            - pkg: github.com/omnebula/omnebula/internal/testenv
              desc: it is for tests
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist:
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
  exclusions:
    rules:
      # Ginkgo and Gomega are made to be dot-imported; staticcheck refuses any other dot import.
      - linters: [revive]
        text: "^dot-imports:"
      # Deprecated fields that others still fill: the operator's older patches, and Omni's small, uncompressed bodies.
      # A nolint comment would count as unused whenever the linter's cache lacks the deprecation.
      - linters: [staticcheck]
        path: internal/(install|sandbox/omni/omnitest)/
        text: '^SA1019: .*(ManifestPatches|Data) is deprecated'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
