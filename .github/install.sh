#!/usr/bin/env bash
# Puts aicr on a job's PATH: the release that matches this checkout, or else a build of it.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
bin="$RUNNER_TEMP/aicr-install/bin"
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml")
archive="aicr-$(uname -s)-$(uname -m).tar.gz"
release="${AICR_RELEASES:-https://github.com/$SOURCE/releases/download}/v$version"

mkdir -p "$bin"
cd "$bin"
if curl -fsSL --retry 3 -O "$release/$archive" -O "$release/$archive.sha256" && [[ -f $archive ]]; then
  shasum -a 256 --check "$archive.sha256"
  tar -xzf "$archive"
else
  echo "There is no release $version for this machine, so aicr is built from source."
  cargo install --locked --path "$root/crates/aicr" --root "$bin/.."
fi
echo "$bin" >>"$GITHUB_PATH"
