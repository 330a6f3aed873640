# shellcheck shell=bash
# Read by the bash that is about to run Spark's ApplicationMaster: runs yarnmaster in its place.

if [[ ${BASH_EXECUTION_STRING-} =~ " org.apache.spark.deploy.yarn."(ExecutorLauncher|ApplicationMaster)" " ]]; then
  __yarnmaster=${BASH_ENV%.sh}
  [[ $__yarnmaster == /* ]] || __yarnmaster=$PWD/${__yarnmaster#./}
  unset BASH_ENV
  if [[ -n ${YARNMASTER_USER_BASH_ENV-} ]]; then
    export BASH_ENV=$YARNMASTER_USER_BASH_ENV
    unset YARNMASTER_USER_BASH_ENV
    # A bare name must not be looked up on the PATH, which bash would not have done either.
    # shellcheck disable=SC1090
    [[ ! -e $BASH_ENV ]] || . "$([[ $BASH_ENV == */* ]] || echo ./)$BASH_ENV"
  fi
  # The line is shell text, which bash was about to evaluate anyway: its quotes and its
  # redirections to the container's logs apply as they would have.
  eval "exec \"\$__yarnmaster\" am -- $BASH_EXECUTION_STRING"
fi
