version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - forbidigo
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
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker)$
          msg: deciding code is given the time
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(structs|reconcile|state|scheduler|eval_broker|plan|internal/engine)/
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
