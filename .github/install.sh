#!/usr/bin/env bash
# Puts aicr on a job's PATH.
#   download  fetches the release that matches this checkout. If there is none to be had, it sets
#             the output `build-key`, under which a build of this checkout is cached.
#   build     compiles this checkout.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
declare -r root
declare -r prefix="$RUNNER_TEMP/aicr-install"

# A job's own token cannot read another private repository, so that takes RELEASE_TOKEN.
fetch_release() {
  local -r tag=$1
  local -r archive=$2
  if [[ -n ${RELEASE_TOKEN:-} ]]; then
    GH_TOKEN=$RELEASE_TOKEN GH_ENTERPRISE_TOKEN=$RELEASE_TOKEN \
      gh release download "$tag" --repo "$GITHUB_SERVER_URL/$SOURCE" --pattern "$archive*" --clobber
  else
    local -r release="${AICR_RELEASES:-$GITHUB_SERVER_URL/$SOURCE/releases/download}/$tag"
    curl -fsSL --retry 3 -O "$release/$archive" -O "$release/$archive.sha256"
  fi
}

source_digest() {
  cd "$root"
  find Cargo.toml Cargo.lock crates -type f -exec shasum -a 256 {} + | LC_ALL=C sort | shasum -a 256 | cut -c1-32
}

download() {
  local version archive
  version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml")
  archive="aicr-$(uname -s)-$(uname -m).tar.gz"
  mkdir -p "$prefix/bin"
  cd "$prefix/bin"
  echo "$prefix/bin" >>"$GITHUB_PATH"
  if fetch_release "v$version" "$archive" && [[ -f $archive ]]; then
    shasum -a 256 --check "$archive.sha256"
    tar -xzf "$archive"
  else
    echo "Release $version could not be downloaded, so aicr is built from source, unless a build is cached."
    echo "build-key=build-of-aicr-${ImageOS:-$(uname -s)}-$(uname -m)-$(source_digest)" >>"$GITHUB_OUTPUT"
  fi
}

case ${1:-} in
  download) download ;;
  build) cargo install --locked --path "$root/crates/aicr" --root "$prefix" ;;
  *) echo "usage: install.sh download|build" >&2 && exit 2 ;;
esac
