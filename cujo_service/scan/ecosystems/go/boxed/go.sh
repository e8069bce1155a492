#!/bin/bash
# Stands in for `go`. It has `go test` run every test afresh, in a fixed order, and keeps the events.
PATH=${PATH//"$CI_RECORDERS/go/recorder:"/}
[ "$1" = test ] || exec go "$@"
shift
arguments=()
show=(sed -nE -e '/^\{/!p' -e 's/.*"Output":"(.*)\\n".*/\1/; T; s/\\t/\t/g; s/\\"/"/g; p')
for argument; do
  case $argument in
    -c | -list | -list=* | -n) exec go test "$@" ;;
    -json) show=(cat) ;;
    -failfast) ;;
    -shuffle=on) arguments+=(-shuffle=1) ;;
    *) arguments+=("$argument") ;;
  esac
done
go test -json -count=1 "${arguments[@]}" 2>&1 | grep -av '"Output":"=== ' | tee "$(mktemp -p "$CI_RECORDERS/go/results")" | "${show[@]}"
exit "${PIPESTATUS[0]}"
