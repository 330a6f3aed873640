#!/bin/bash
# Usage: fuzz/run.sh [SECONDS]. Runs each target for that long, ten minutes by default.
# Needs cargo-fuzz. The decoders have no unsafe code, so no sanitizer and no nightly Rust is used.
set -euo pipefail
cd "$(dirname "$0")"

for target in $(cargo fuzz list --fuzz-dir .); do
  mkdir -p "corpus/$target"
  cargo fuzz run --fuzz-dir . --sanitizer none --codegen-units 16 \
    "$target" "corpus/$target" "seeds/$target" -- \
    -max_total_time="${1:-600}" -timeout=10 -rss_limit_mb=512 -max_len=16384
done
