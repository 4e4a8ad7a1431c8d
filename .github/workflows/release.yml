name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && cargo +1.95 build --release --locked
      - name: Pack
        run: |
          test "$(target/release/aicr --version)" = "aicr ${GITHUB_REF_NAME#v}"
          archive="aicr-$(uname -s)-$(uname -m).tar.gz"
          tar -czf "$archive" LICENSE-APACHE LICENSE-MIT -C target/release aicr
          shasum -a 256 "$archive" >"$archive.sha256"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: aicr-*.tar.gz*
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" aicr-* --repo "$GITHUB_REPOSITORY" --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
