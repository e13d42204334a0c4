# Checks the generated llc tests in four shards, reviews what is stale in the job summary, and gathers it into one patch.
name: llc checks
on:
  pull_request:
  # A pull request can restore only its own caches and those of its base branch.
  push:
    branches: [main]
permissions:
  contents: read
env:
  # Replace this with the URL that you clone update-llc-checks from. Keep it in this file:
  # repository variables are empty for pull requests from forks.
  SOURCE: https://example.com/update-llc-checks.git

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
        # With the commit's hash in it, every llc would differ, and the cache would never help.
        run: |
          cmake -S llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON \
            -DLLVM_APPEND_VC_REV=OFF
          ninja -C build llc opt FileCheck split-file
      - name: Install update-llc-checks
        run: cargo install --locked --git "$SOURCE"
      # Entries are keyed by llc's content, so an older cache is never wrong, only less useful.
      - uses: actions/cache/restore@v4
        id: cache
        with:
          path: ~/.cache/update-llc-checks
          key: llc-checks-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            llc-checks-${{ matrix.shard }}-
            llc-checks-
      - name: Check this shard
        id: check
        run: update-llc-checks --diff --shard ${{ matrix.shard }}/4 llvm/test/CodeGen > shard-${{ matrix.shard }}.patch
      # llc's results are in the cache by now. The step above has already failed the job.
      - name: Post the review to the job summary
        if: ${{ failure() && steps.check.outcome == 'failure' }}
        continue-on-error: true
        run: |
          update-llc-checks --check --format markdown --shard ${{ matrix.shard }}/4 llvm/test/CodeGen \
            >> "$GITHUB_STEP_SUMMARY"
      # Stale tests fail the job, and the run after their update needs the cache most.
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && steps.cache.outcome == 'success' }}
        with:
          path: ~/.cache/update-llc-checks
          key: ${{ steps.cache.outputs.cache-primary-key }}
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
