name: Release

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
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      # Both tiers of tests, and the installers. The tests make network and mount namespaces.
      - run: sudo env "PATH=$PATH" CI=true .ci/run

  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, targets: tar.gz deb AppImage }
          - { os: macos-latest, targets: dmg }
          - { os: windows-latest, targets: nsis }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      # Nothing is signed.
      CSC_IDENTITY_AUTO_DISCOVERY: "false"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm run package -- ${{ matrix.targets }}
      - if: runner.os == 'Linux'
        run: npm pack --pack-destination dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            dist/muster-*
            !dist/*.blockmap
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [test, package]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum muster-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes muster-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
