# shellcheck shell=bash
# Read by each bash on the way to Spark. At Spark's own launcher it prints the folder of Spark's
# settings between two zero bytes, and stops.

if [[ $0 == */spark-class ]]; then
  printf '\0%s\0' "${SPARK_CONF_DIR:-${SPARK_HOME:-${0%/*}/..}/conf}"
  exit 0
fi
