#!/bin/bash
# Stands in for an executor's java. Records in the container's log folder how it was started,
# then does what the test put in ../then.
record=${LOG_DIRS%%,*}
printf '%s\0' "$@" >"$record/arguments"
env -0 >"$record/environment"
find . -maxdepth 1 -type l -printf '%P\0%l\0' >"$record/links"
cp "$HADOOP_TOKEN_FILE_LOCATION" "$record/tokens"
printf '%s' "$PWD" >"$record/partial"
mv "$record/partial" "$record/directory"
# shellcheck source=/dev/null
. "${0%/*}/../then"
