# shellcheck shell=bash
# Prints, between two zero bytes, the folders in which Spark's client finds Hadoop's settings.
# $1 is the folder of Spark's own, where many sites name Hadoop's.

if [[ -n ${1-} && -f $1/spark-env.sh ]]; then
  # shellcheck source=/dev/null
  SPARK_CONF_DIR=$1 . "$1/spark-env.sh"
fi
folders=${HADOOP_CONF_DIR:+:$HADOOP_CONF_DIR}${YARN_CONF_DIR:+:$YARN_CONF_DIR}
if [[ -n $folders ]]; then
  folders=${1-}$folders
  printf '\0%s\0' "${folders#:}"
fi
