# An example, not yet run on GitHub. Copy it to .github/workflows/ to time each pull request against
# its base. Both are built and run on one runner, since runners differ by more than the threshold.
name: Performance
on: pull_request
permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base

      - name: Build both
        run: |
          source tools/lib/setup.sh
          install_build_needs
          meson setup build && ninja -C build stoa
          meson setup base/build base && ninja -C base/build stoa

      - name: Counters
        run: .ci/steps/counters

      - name: Times
        env:
          RUN: -i inputs/summit_rebuild_small.in parthenon/time/nlim=4
        run: >
          tools/stoa-perf ab --base "base/build/stoa $RUN" --new "build/stoa $RUN"
          --ranks 2 --launcher "mpirun --oversubscribe" --gate total,rebuild --keep perf
          --require-verdict
          --markdown "$GITHUB_STEP_SUMMARY" --junit perf/junit.xml
          --benchmark-json perf/benchmark.json

      - name: Page
        if: ${{ !cancelled() && hashFiles('perf/new/0001.json') != '' }}
        run: tools/stoa-perf report perf/base/0001.json perf/new/0001.json -o perf/report.html

      # perf/benchmark.json suits benchmark-action/github-action-benchmark, as its
      # output-file-path with `tool: customSmallerIsBetter`.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: perf
          path: perf
