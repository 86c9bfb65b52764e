# Builds an archive and a wheel for each platform. A tag such as v0.2.0 also drafts a release; a manual run only builds.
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

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: |
          version=$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[] | select(.name == "ngplan").version')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::the tag is $GITHUB_REF_NAME, and Cargo.toml says $version"
            exit 1
          fi
      - run: cargo test --workspace --locked

  build:
    strategy:
      matrix:
        include:
          # A binary needs a glibc as new as its builder's. Amazon Linux 2023 has an older one than Ubuntu, so musl.
          # It is static, so its wheel is tagged for glibc and for musl alike.
          - target: x86_64-unknown-linux-musl
            runner: ubuntu-24.04
            compatibility: manylinux2014 musllinux_1_2
          - target: aarch64-unknown-linux-musl
            runner: ubuntu-24.04-arm
            compatibility: manylinux2014 musllinux_1_2
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      COMPATIBILITY: ${{ matrix.compatibility }}
      BINARY: target/${{ matrix.target }}/release/ngplan${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - name: Install a C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Build the binary and its wheel
        run: |
          pip install maturin==1.17.1
          read -r -a tags <<< "$COMPATIBILITY"
          maturin build --release --target "$TARGET" --out . ${COMPATIBILITY:+--compatibility} "${tags[@]}"
      - name: Install the wheel, and plan the example
        run: |
          pip install --no-index --find-links . ngplan
          ngplan plan examples/tag-bump/after.yaml --from examples/tag-bump/before.yaml | tee plan.txt
          grep -q 'combined update' plan.txt
      - name: Pack
        run: |
          mkdir "ngplan-$TARGET"
          cp "$BINARY" README.md LICENSE-* "ngplan-$TARGET"
          tar -czf "ngplan-$TARGET.tar.gz" "ngplan-$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ngplan-${{ matrix.target }}
          path: |
            ngplan-*.tar.gz
            ngplan-*.whl
          if-no-files-found: error

  action:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: ngplan-x86_64-unknown-linux-musl
      - id: wheel
        run: echo "path=$(echo ./ngplan-*.whl)" >> "$GITHUB_OUTPUT"
      - uses: ./
        with:
          arguments: examples/tag-bump/after.yaml --from examples/tag-bump/before.yaml
          package: ${{ steps.wheel.outputs.path }}

  draft:
    if: github.ref_type == 'tag'
    needs: [test, build, action]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum ngplan-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ngplan-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
