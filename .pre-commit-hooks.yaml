# --update-only keeps both hooks to tests that are already generated. The tool has its own pool, hence require_serial.
- id: update-llc-checks
  name: update llc checks
  description: Regenerates the stale checks of generated llc tests.
  entry: update-llc-checks --update-only --quiet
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
