# Builds llc once, and checks the generated llc tests in four shards. A shard fails only for a test
# that lit would fail. Its job summary then has a review, and the updates are joined into one patch.
name: llc checks
on:
  pull_request:
  # A pull request can restore only its own caches and those of its base branch.
  push:
    branches: [main]
permissions:
  contents: read
env:
  # Replace this with the URL of your wheel for x86-64 Linux. Keep it in this file:
  # repository variables are empty for pull requests from forks.
  WHEEL: https://example.com/update_llc_checks-0.1.0-py3-none-manylinux_2_28_x86_64.whl

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      # With the commit's hash in it, every llc would differ, and the cache would never help.
      # With one shared libLLVM, there is far less to link and to upload.
      - name: Configure LLVM
        run: |
          cmake -S llvm -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DLLVM_ENABLE_ASSERTIONS=ON \
            -DLLVM_APPEND_VC_REV=OFF -DLLVM_LINK_LLVM_DYLIB=ON
      - name: Build llc, and what lit's config needs
        run: ninja -C build llc FileCheck count not llvm-config
      # If a test needs one more, the check names it.
      - name: Build the other tools that RUN lines use
        run: |
          ninja -C build opt split-file obj2yaml llvm-as llvm-dis llvm-dwarfdump llvm-mc \
            llvm-objdump llvm-readelf llvm-readobj
      # An artifact would lose links and file modes. build/test has lit's site config.
      - run: tar -czf build.tar.gz build/CMakeCache.txt build/bin build/lib/libLLVM*.so* build/test
      - uses: actions/upload-artifact@v4
        with:
          name: build
          path: build.tar.gz
          compression-level: 0
          retention-days: 1

  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: build
      - run: tar -xzf build.tar.gz
      - name: Install update-llc-checks
        run: pipx install "$WHEEL"
      # Entries are keyed by llc's content, so an older cache is never wrong, only less useful.
      - uses: actions/cache/restore@v4
        id: cache
        with:
          path: ~/.cache/update-llc-checks
          key: llc-checks-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: |
            llc-checks-${{ matrix.shard }}-
            llc-checks-
      # Without --failing, a test that passes but is laid out in another way would fail the job.
      - name: Check this shard
        id: check
        run: update-llc-checks --diff --failing --shard "$SHARD/4" llvm/test/CodeGen > "shard-$SHARD.patch"
      # llc's results are in the cache by now. The step above has already failed the job.
      - name: Post the review to the job summary
        if: ${{ failure() && steps.check.outcome == 'failure' }}
        continue-on-error: true
        run: |
          update-llc-checks --check --failing --format markdown --shard "$SHARD/4" llvm/test/CodeGen \
            >> "$GITHUB_STEP_SUMMARY"
      # The run after an update of the failing tests needs the cache most.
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
    if: ${{ !cancelled() && needs.shard.result == 'failure' }}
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
