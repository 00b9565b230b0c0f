version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errchkjson
    - errorlint
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - rowserrcheck
    - sloglint
    - testifylint
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocognit:
      min-complexity: 40
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # Errors here are whole sentences that people read.
      checks: [all, -ST1005, -QF1008]
    testifylint:
      disable: [float-compare, require-error]
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,*testing.B,testing.TB" }]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: var-declaration
    # What each layer must not know. Tests may wire layers together.
    depguard:
      rules:
        web:
          files: ["${base-path}/web/**", "!$test"]
          deny:
            - { pkg: github.com/jackc/pgx, desc: pages know no Postgres }
            - { pkg: database/sql, desc: pages know no Postgres }
            - { pkg: decant/store, desc: pages know no Postgres }
            - { pkg: decant/pinot, desc: pages know no Pinot }
        handlers:
          files: ["${base-path}/handlers/**", "!$test"]
          deny:
            - { pkg: github.com/jackc/pgx, desc: handlers know no SQL }
            - { pkg: database/sql, desc: handlers know no SQL }
            - { pkg: decant/formats, desc: handlers know no file formats }
        operations:
          files: ["${base-path}/service/**", "${base-path}/jobs/**", "${base-path}/writelog/**", "${base-path}/subscriptions/**", "!$test"]
          deny:
            - { pkg: net/http, desc: operations and jobs know no HTTP }
            - { pkg: github.com/labstack/echo, desc: operations and jobs know no HTTP }
            - { pkg: decant/handlers, desc: operations and jobs know no HTTP }
            - { pkg: github.com/a-h/templ, desc: operations and jobs know no HTML }
            - { pkg: decant/web, desc: operations and jobs know no HTML }
        store:
          files: ["${base-path}/store/**", "${base-path}/migrations/**", "!$test"]
          deny:
            - { pkg: decant/pinot, desc: the store knows no Pinot }
            - { pkg: decant/connectors, desc: the store knows no sources }
        ingest:
          files: ["${base-path}/ingest/**", "!$test"]
          deny:
            - { pkg: github.com/jackc/pgx, desc: a run needs no Postgres }
            - { pkg: decant/store, desc: a run needs no Postgres }
            - { pkg: decant/service, desc: a run needs no Postgres }
            - { pkg: github.com/labstack/echo, desc: a run knows no routes }
            - { pkg: decant/handlers, desc: a run knows no routes }
            - { pkg: decant/connectors/, desc: a run knows no one source }
        connectors:
          files: ["${base-path}/connectors/**", "!$test"]
          deny:
            - { pkg: decant/pinot, desc: sources know no Pinot }
            - { pkg: decant/web, desc: sources know no UI }
            - { pkg: decant/handlers, desc: sources know no UI }
        formats:
          files: ["${base-path}/formats/**", "!$test"]
          deny:
            - { pkg: decant/connectors, desc: readers know no sources }
            - { pkg: decant/pinot, desc: readers know no Pinot }
        no-io:
          files: ["${base-path}/inference/**", "${base-path}/mapping/**", "${base-path}/expr/**", "!$test", "!**/internal/**"]
          deny:
            - { pkg: os$, desc: this layer does no I/O }
            - { pkg: net/http, desc: this layer does no I/O }
            - { pkg: decant/connectors, desc: this layer does no I/O }
            - { pkg: decant/store, desc: this layer does no I/O }
        dataset:
          files: ["${base-path}/dataset/**", "!$test"]
          list-mode: lax
          allow: [decant/batch, decant/literal, decant/wording, decant/expr, decant/pinot, decant/problem, decant/stream]
          deny:
            - { pkg: decant/, desc: the Spec knows nothing of the layers above it }
        expr:
          files: ["${base-path}/expr/**", "!$test"]
          deny:
            - { pkg: decant/dataset, desc: expressions know no datasets }
            - { pkg: decant/mapping, desc: expressions know no datasets }
        pinot:
          files: ["${base-path}/pinot/**", "!$test", "!**/upserttest/**"]
          list-mode: lax
          allow: [decant/batch, decant/network, decant/pinot, decant/problem, decant/wording]
          deny:
            - { pkg: decant/, desc: the Pinot client knows nothing of Decant's model }
        sandbox:
          files: ["${base-path}/sandbox/**", "!$test"]
          list-mode: lax
          allow: [decant/sandbox, decant/problem]
          deny:
            - { pkg: decant/, desc: the sandbox knows nothing of the app }
  exclusions:
    generated: lax
    rules:
      # Code that writes checks Close where it succeeds; the deferred call only covers the failures.
      - linters: [errcheck]
        source: '^\s*defer .*(Close|Remove|RemoveAll)\('
      - linters: [noctx]
        path: _test\.go

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [decant]
