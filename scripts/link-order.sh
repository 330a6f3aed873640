#!/bin/bash
# Rewrites scripts/link-order.txt: the functions that a master runs for a small job in client mode.
# A release build puts them side by side. Linux maps code 64 KiB at a time, so that scattered among
# the rest they would make nearly all of it resident.
#
# Needs valgrind, and a shell in which spark-submit reaches a cluster on this machine: see
# `cargo run -p itest --bin mini-cluster -- --help`. Its argument may name an unstripped release build.
set -euo pipefail
cd "$(dirname "$0")/.."

(($#)) || cargo rustc --release --bin yarnmaster -- -C strip=none
binary=$(realpath "${1:-target/release/yarnmaster}")
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

cp src/spark/switch/switch.sh "$folder/__yarnmaster__.sh"
printf '#!/bin/bash\nexec valgrind -q --tool=callgrind --demangle=no %q %q "$@"\n' \
  "--callgrind-out-file=$folder/calls" "$binary" >"$folder/__yarnmaster__"
chmod +x "$folder/__yarnmaster__"
spark-submit --conf "spark.yarn.appMasterEnv.BASH_ENV=$folder/__yarnmaster__.sh" \
  --conf spark.yarn.am.memory=2g "$SPARK_HOME/examples/src/main/python/pi.py"
until grep -qs '^totals:' "$folder/calls"; do sleep 1; done

# Each line is the beginning of a name, without the hashes that change from build to build.
sed -nE 's/^c?fn=\([0-9]+\) (_ZN|_R)/\1/p' "$folder/calls" |
  sed -E "s/'.*//; s/17h[0-9a-f]{16}E.*/17h/; /^_R/s/Cs[0-9A-Za-z]+_/Cs*_/g" |
  cut -c -100 | LC_ALL=C sort -u >scripts/link-order.txt
