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
    -bench | -bench=*) arguments=(-benchtime=1x "${arguments[@]}" "$argument") ;; # nobody reads a box's timings
    -shuffle=on) arguments+=(-shuffle=1) ;;
    *) arguments+=("$argument") ;;
  esac
done
# A rerun is of the suspects alone. The last `-run` counts, and what follows `-args` is not Go's.
if [[ $CI_TEST_ONLY && " $* " != *" -args "* ]]; then
  arguments+=("-run=^($(sed -nE 's/^[^:]*::([^/]+).*/\1/p' "$CI_TEST_ONLY" | sort -u | paste -sd '|'))\$")
fi
go test -json -count=1 "${arguments[@]}" 2>&1 | grep -av --line-buffered '"Output":"=== ' | tee "$(mktemp -p "$CI_RECORDERS/go/results")" | "${show[@]}"
status=${PIPESTATUS[0]}
# Coverage repeats the command later; replays.py reads this.
[[ $CI_TEST_RERUN ]] || { printf '%s\0' "$status" "$PWD" "${#arguments[@]}" "${arguments[@]}"; env -0; } >"$(mktemp -p "$CI_RECORDERS/go/runs")"
exit "$status"
