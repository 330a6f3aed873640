#!/bin/bash
# Builds a release archive for this machine's architecture, whose binary runs on glibc 2.17 and
# later, and prints its path. Needs rustup's Rust, a JDK, and Python with venv.
set -euo pipefail
cd "$(dirname "$0")/.."

glibc=2.17
platform=$(uname -m)-unknown-linux-gnu
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

# Zig links against any version of glibc. A static glibc would not do: it crashes when it looks up
# users and hosts through the node's own libraries.
tools=$target/release-tools
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet cargo-zigbuild==0.24.1 ziglang==0.17.1 >&2
PATH=$tools/bin:$PATH cargo zigbuild --locked --release --bin yarnmaster \
  --target-dir "$target" --target "$platform.$glibc"

built=$target/$platform/release
version=$("$built/yarnmaster" --version)
name=${version/ /-}-$platform
mkdir -p "$target/dist"
tar --create --gzip --file "$target/dist/$name.tar.gz" --transform "s,^,$name/," \
  --owner 0 --group 0 --numeric-owner --mode u=rwX,go=rX \
  LICENSE docs --directory "$built" yarnmaster
(cd "$target/dist" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
echo "$target/dist/$name.tar.gz"
