#!/bin/bash
# Stands in for Hadoop's bin/yarn, which is not in Maven: runs the class behind `yarn logs` with
# the JVM that ../java-command spells out, and adds its arguments to ../calls.
home=${0%/*}/..
[[ $1 == logs ]] || exit 2
echo "$*" >>"$home/calls"
mapfile -d '' java <"$home/java-command"
exec "${java[@]}" org.apache.hadoop.yarn.client.cli.LogsCLI "${@:2}"
