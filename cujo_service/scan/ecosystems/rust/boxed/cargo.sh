#!/bin/bash
# Stands in for `cargo`. It has `cargo test` go on after a failure, and keeps what it prints.
PATH=${PATH//"$CI_RECORDERS/cargo/recorder:"/}
[[ $1 == +* ]] && shift # the box has one toolchain
[[ $1 == test && " $* " != *" --no-run "* && " $* " != *" --message-format"* ]] || exec cargo "$@"
shift
arguments=()
for argument; do
  case $argument in
    -q | --quiet | --no-fail-fast | --nocapture | --no-capture) ;;
    *) arguments+=("$argument") ;;
  esac
done
# A rerun is of the suspects alone. A doc test is found by its file. Another harness may refuse such filters.
if [[ $CI_TEST_ONLY ]] && ! grep -rqsE --include=Cargo.toml 'harness *= *false' .; then
  mapfile -t suspects < <(sed -nE -e 's/::doc test of .*//p; t' -e 's/^[^:]*::-*//p' "$CI_TEST_ONLY")
  [[ " $* " == *" -- "* ]] || arguments+=(--)
  arguments+=("${suspects[@]}")
fi
cargo test --no-fail-fast --color=never --message-format=json-render-diagnostics "${arguments[@]}" 2>&1 |
  grep -avE --line-buffered '^\{"reason":.*("executable":null|"linked_libs")' |
  tee "$(mktemp -p "$CI_RECORDERS/cargo/results")" | grep -av '^{"reason":'
status=${PIPESTATUS[0]}
# Coverage repeats the command later; replays.py reads this.
[[ $CI_TEST_RERUN ]] || { printf '%s\0' "$status" "$PWD" "${#arguments[@]}" "${arguments[@]}"; env -0; } >"$(mktemp -p "$CI_RECORDERS/cargo/runs")"
exit "$status"
