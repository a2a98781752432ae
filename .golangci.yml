version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - intrange
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports run one way.
    depguard:
      rules:
        terminal:
          files: ["!**/cmd/rcf/**", "!$test"]
          deny:
            - { pkg: github.com/spf13, desc: only cmd/rcf knows cobra }
            - { pkg: golang.org/x/term, desc: only cmd/rcf knows terminals }
        blueprint:
          list-mode: lax
          files: ["**/internal/blueprint/**", "**/internal/jsondoc/**", "!$test"]
          allow: [github.com/rcf/rcf/internal/jsondoc]
          deny:
            - { pkg: github.com/rcf/rcf, desc: blueprint stands on jsondoc alone }
        project:
          list-mode: lax
          files: ["**/internal/project/**", "!$test"]
          allow:
            - github.com/rcf/rcf/internal/jsondoc
            - github.com/rcf/rcf/internal/blueprint
          deny:
            - { pkg: github.com/rcf/rcf, desc: project only reads a tree }
        apply:
          files: ["**/internal/apply/**", "!$test"]
          deny:
            - { pkg: github.com/rcf/rcf/internal/probes, desc: applying runs no code }
            - { pkg: github.com/rcf/rcf/jobs, desc: blueprints are data }
            - { pkg: github.com/rcf/rcf/blueprints, desc: the shelf is passed in }
        probes:
          files: ["**/internal/probes/**", "!$test"]
          deny:
            - { pkg: github.com/rcf/rcf/jobs, desc: probes see a subject only through the protocol }
            - { pkg: github.com/rcf/rcf/internal/apply, desc: probes change no project }
        jobs:
          list-mode: lax
          files: ["**/jobs/**", "!$test"]
          allow: [github.com/rcf/rcf/jobs]
          deny:
            - { pkg: github.com/rcf/rcf, desc: the library knows nothing about blueprints }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/rcf/rcf]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-parallel-runners: true
