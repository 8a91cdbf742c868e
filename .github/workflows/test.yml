name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # Debian 12 is what the formatters' output and the software drivers' quirks are checked against.
  linux:
    name: Linux ${{ matrix.arch }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { arch: x64, runner: ubuntu-24.04, stages: lint core js firefox }
          - { arch: arm64, runner: ubuntu-24.04-arm, stages: core js }
    runs-on: ${{ matrix.runner }}
    container: node:20-bookworm
    timeout-minutes: 45
    env:
      BREAKEVEN_REQUIRE_BACKENDS: 1
    steps:
      - uses: actions/checkout@v4
      - run: npm test -- ${{ matrix.stages }}

  macos:
    name: macOS arm64
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm test

  package:
    name: Prebuilds and tarball
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: npm run prebuild
      - run: npm test -- runtimes windows package
      - run: node scripts/check-release.js && npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: breakeven-*.tgz

  # The cross-built binaries, on the systems that they are for.
  install:
    name: Install on ${{ matrix.runner }} ${{ matrix.image }}
    needs: package
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: macos-15, image: '' }
          - { runner: macos-15-intel, image: '' }
          - { runner: windows-2025, image: '' }
          - { runner: ubuntu-24.04, image: '' }
          - { runner: ubuntu-24.04-arm, image: '' }
          - { runner: ubuntu-24.04, image: 'node:20-alpine' }
          - { runner: ubuntu-24.04-arm, image: 'node:20-alpine' }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 10
    env:
      IMAGE: ${{ matrix.image }}
      CHECK: >-
        npm install --ignore-scripts ./breakeven-*.tgz &&
        npx breakeven doctor > report.txt; cat report.txt; grep '^ok  *simd' report.txt
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: tarball
      - if: matrix.image == ''
        shell: bash
        run: sh -c "$CHECK"
      - if: matrix.image != ''
        run: docker run --rm --volume "$PWD:/package" --workdir /package "$IMAGE" sh -c "$CHECK"
