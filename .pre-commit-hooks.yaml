# --update-only keeps a hook to tests that are already generated. The tool has its own pool, hence require_serial.
- id: check-failing-llc-checks
  name: check failing llc checks
  description: Fails if a generated llc test would fail in lit.
  entry: update-llc-checks --update-only --quiet --check --failing
  language: rust
  files: \.(ll|mir)$
  exclude: (^|/)Inputs/
  require_serial: true

- id: update-failing-llc-checks
  name: update failing llc checks
  description: Regenerates the checks of the generated llc tests that fail.
  entry: update-llc-checks --update-only --quiet --failing
  language: rust
  files: \.(ll|mir)$
  exclude: (^|/)Inputs/
  require_serial: true

- id: mend-llc-checks
  name: mend llc checks
  description: Makes the failing tests pass, hand-written ones too.
  entry: update-llc-checks --quiet --mend
  language: rust
  files: \.(ll|mir)$
  exclude: (^|/)Inputs/
  require_serial: true

- id: check-llc-checks
  name: check llc checks
  description: Fails if a generated llc test is stale.
  entry: update-llc-checks --update-only --quiet --check
  language: rust
  files: \.(ll|mir)$
  exclude: (^|/)Inputs/
  require_serial: true

- id: update-llc-checks
  name: update llc checks
  description: Regenerates the stale checks of generated llc tests.
  entry: update-llc-checks --update-only --quiet
  language: rust
  files: \.(ll|mir)$
  exclude: (^|/)Inputs/
  require_serial: true
