# Checks the generated llc tests in four shards, and gathers what is stale into one patch.
name: llc checks
on: pull_request
permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - name: Build llc
        run: |
          cmake -S llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON
          ninja -C build llc opt FileCheck split-file
      - name: Install update-llc-checks
        env:
          # A repository variable: the URL that you clone update-llc-checks from.
          SOURCE: ${{ vars.UPDATE_LLC_CHECKS_GIT }}
        run: cargo install --locked --git "$SOURCE"
      # Entries are keyed by llc's content, so an older cache is never wrong, only less useful.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/update-llc-checks
          key: llc-checks-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: |
            llc-checks-${{ matrix.shard }}-
            llc-checks-
      - name: Check this shard
        run: update-llc-checks --diff --shard ${{ matrix.shard }}/4 llvm/test/CodeGen > shard-${{ matrix.shard }}.patch
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.patch

  gather:
    needs: shard
    if: ${{ failure() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      # Joined, the patches apply even if some are empty.
      - run: cat shard-*.patch > update-llc-checks.patch
      - uses: actions/upload-artifact@v4
        with:
          name: update-llc-checks-patch
          path: update-llc-checks.patch
