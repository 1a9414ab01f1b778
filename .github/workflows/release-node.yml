# Builds the addon on each platform, packs them all into one tarball, tries that on each, and
# publishes it. A run that is started by hand stops before publishing.
name: Release the npm package
on:
  push:
    tags: ["node-v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
    working-directory: bindings/node
jobs:
  build:
    strategy:
      matrix:
        include:
          # An old glibc, so that the addon loads on any since.
          - { name: linux-x64, os: ubuntu-24.04, image: "rust:1-bullseye" }
          - { name: linux-arm64, os: ubuntu-24.04-arm, image: "rust:1-bullseye" }
          - { name: linux-x64-musl, os: ubuntu-24.04, image: "rust:1-alpine" }
          - { name: linux-arm64-musl, os: ubuntu-24.04-arm, image: "rust:1-alpine" }
          - { name: darwin-x64, os: macos-15-intel }
          - { name: darwin-arm64, os: macos-15 }
          - { name: win32-x64, os: windows-2025 }
          - { name: win32-arm64, os: windows-11-arm }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      - if: ${{ !matrix.image }}
        run: rustup update stable && node scripts/build.js
      - if: ${{ matrix.image }}
        env:
          IMAGE: ${{ matrix.image }}
          NAME: ${{ matrix.name }}
        # Rust links musl statically by default, which a shared library cannot.
        run: |
          docker run --rm --volume "$GITHUB_WORKSPACE:/opfuzz" --workdir /opfuzz/bindings/node \
            --env RUSTFLAGS="-C target-feature=-crt-static" "$IMAGE" \
            sh -ec 'if command -v apk; then apk add musl-dev; fi; cargo build --release --locked'
          install -D ../../target/release/libopfuzz_node.so "addons/$NAME.node"
      - uses: actions/upload-artifact@v4
        with:
          name: addon-${{ matrix.name }}
          path: bindings/node/addons/${{ matrix.name }}.node
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { pattern: addon-*, merge-multiple: true, path: bindings/node/addons }
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      - run: npm ci && npm pack
      - uses: actions/upload-artifact@v4
        with: { name: tarball, path: bindings/node/opfuzz-*.tgz, if-no-files-found: error }

  try:
    needs: pack
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025, windows-11-arm]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 26 }
      - uses: actions/download-artifact@v4
        with: { name: tarball, path: bindings/node }
      - run: scripts/try-tarball opfuzz-*.tgz
      - if: runner.os == 'Linux'
        run: |
          docker run --rm --volume "$PWD:/package" --workdir /package node:26-alpine \
            sh -c 'scripts/try-tarball opfuzz-*.tgz'

  publish:
    needs: try
    if: github.event_name == 'push'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: tarball, path: bindings/node }
      - env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          npm publish "./opfuzz-${GITHUB_REF_NAME#node-v}.tgz"
