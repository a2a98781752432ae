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
        leaves:
          list-mode: lax
          files: ["**/internal/journal/*.go", "**/internal/markdown/*.go", "**/internal/protocol/*.go", "**/internal/procgroup/*.go", "!$test"]
          deny:
            - { pkg: github.com/rcf/rcf, desc: these stand alone }
        readers:
          list-mode: lax
          files: ["**/internal/source/*.go", "**/internal/scaffold/*.go", "**/internal/decisions/*.go", "!$test"]
          allow:
            - github.com/rcf/rcf/internal/jsondoc
            - github.com/rcf/rcf/internal/markdown
            - github.com/rcf/rcf/internal/blueprint
            - github.com/rcf/rcf/internal/project
          deny:
            - { pkg: github.com/rcf/rcf, desc: these only read blueprints and projects }
        apply:
          list-mode: lax
          files: ["**/internal/apply/*.go", "!$test"]
          allow:
            - github.com/rcf/rcf/internal/jsondoc
            - github.com/rcf/rcf/internal/journal
            - github.com/rcf/rcf/internal/blueprint
            - github.com/rcf/rcf/internal/project
          deny:
            - { pkg: github.com/rcf/rcf, desc: applying runs no code and is handed the shelf }
        probes:
          list-mode: lax
          files: ["**/internal/probes/*.go", "!$test"]
          allow:
            - github.com/rcf/rcf/internal/jsondoc
            - github.com/rcf/rcf/internal/procgroup
            - github.com/rcf/rcf/internal/protocol
            - github.com/rcf/rcf/internal/blueprint
            - github.com/rcf/rcf/internal/project
            - github.com/rcf/rcf/internal/source
          deny:
            - { pkg: github.com/rcf/rcf, desc: probes change no project and see a subject only through the protocol }
        report:
          list-mode: lax
          files: ["**/internal/report/*.go", "!$test"]
          allow:
            - github.com/rcf/rcf/internal/jsondoc
            - github.com/rcf/rcf/internal/markdown
            - github.com/rcf/rcf/internal/probes
          deny:
            - { pkg: github.com/rcf/rcf, desc: reports are made from what probes saved }
        subject:
          list-mode: lax
          files: ["**/subject/*.go", "!**/examples/**", "!$test"]
          allow:
            - github.com/rcf/rcf/internal/protocol
            - github.com/rcf/rcf/jobs
          deny:
            - { pkg: github.com/rcf/rcf, desc: a subject knows only the protocol and the library }
        runner:
          list-mode: lax
          files: ["**/internal/job*/*.go", "**/internal/alertsink/*.go", "!$test"]
          allow:
            - github.com/rcf/rcf/internal/job
            - github.com/rcf/rcf/internal/alertsink
            - github.com/rcf/rcf/internal/jsondoc
            - github.com/rcf/rcf/internal/journal
            - github.com/rcf/rcf/internal/procgroup
            - github.com/rcf/rcf/internal/blueprint
            - github.com/rcf/rcf/internal/project
            - github.com/rcf/rcf/jobs
          deny:
            - { pkg: github.com/rcf/rcf, desc: running jobs needs neither probes nor plans }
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
