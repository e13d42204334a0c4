# Builds each platform's wheel and archive, and keeps them as the run's artifacts. It publishes nothing.
#
# This workflow has never run. Only its scripts have, on x86-64 Linux and with a debug build.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        # Each builds for itself, since the man page and the completions come from running the program.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    env:
      # As rust-version in Cargo.toml.
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      # The program embeds some of its sources, so they must keep their line ends on Windows.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: scripts/package dist
      - name: Mend the demo with the wheel
        if: ${{ runner.os == 'Linux' && runner.arch == 'X64' }}
        run: scripts/check-wheel dist
      - name: Install the wheel and start the program
        run: |
          python -m pip install --no-index dist/*.whl
          update-llc-checks -V
      - uses: actions/upload-artifact@v4
        with:
          name: update-llc-checks-${{ runner.os }}-${{ runner.arch }}
          path: dist
          if-no-files-found: error
