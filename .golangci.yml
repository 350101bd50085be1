version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - funlen
    - gocognit
    - misspell
    - modernize
    - nilerr
    - revive
    - unconvert
    - unparam
  settings:
    funlen:
      lines: 70
      statements: -1
    gocognit:
      min-complexity: 25
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [funlen] # tables of cases are long
        path: _test\.go$
      - linters: [revive] # the package's name is part of the public layout
        path: ^eval_broker/
        text: var-naming|package-naming
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
