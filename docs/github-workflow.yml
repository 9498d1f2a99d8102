# An example, not yet run on GitHub. Copy it to .github/workflows/ of an MPI library's repository,
# set that repository's variable STOA_REPOSITORY to the OWNER/NAME of Stoa's, and adapt the step
# that builds the library. It times each pull request against its base. Both are built and run on
# one runner, since runners differ by more than the threshold.
name: Performance
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          submodules: recursive
      - uses: actions/checkout@v7
        with:
          path: new
          submodules: recursive
      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.STOA_REPOSITORY }}
          ref: main # pin a commit, so that only your code changes
          path: stoa

      - name: Install what Stoa needs
        run: sudo apt-get update && sudo apt-get install -y meson ninja-build pkg-config libinih-dev

      - name: Build the library, into SIDE/prefix
        run: |
          for side in base new; do
            (cd $side && ./autogen.sh && ./configure --prefix="$PWD/prefix" && make -j4 install)
          done

      - name: Build Stoa on each
        run: |
          for side in base new; do
            CC=$PWD/$side/prefix/bin/mpicc meson setup stoa/build-$side stoa -Dmpi=compiler -Dhdf5=disabled
            ninja -C stoa/build-$side stoa
          done

      # Exits 1 if slower, 3 on a wrong answer, and 5 if the runner is too noisy to tell.
      - name: Times
        env:
          RUN: -i stoa/inputs/summit_rebuild_small.in parthenon/time/nlim=4
        run: >
          stoa/tools/stoa-perf ab
          --base "base/prefix/bin/mpiexec -n 2 stoa/build-base/stoa $RUN"
          --new "new/prefix/bin/mpiexec -n 2 stoa/build-new/stoa $RUN"
          --gate total,rebuild --require-verdict --time-limit 300 --keep perf
          --markdown "$GITHUB_STEP_SUMMARY" --junit perf/junit.xml
          --benchmark-json perf/benchmark.json

      - name: Page
        if: ${{ !cancelled() && hashFiles('perf/new/0001.json') != '' }}
        run: stoa/tools/stoa-perf report perf/base/0001.json perf/new/0001.json -o perf/report.html

      # perf/benchmark.json suits benchmark-action/github-action-benchmark, as its
      # output-file-path with `tool: customSmallerIsBetter`.
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: perf
          path: perf
