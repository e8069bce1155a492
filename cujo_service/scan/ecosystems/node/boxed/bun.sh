#!/bin/sh
# Stands before the real `bun` on PATH. Bun's runner has no plugins, but can write JUnit XML beside its usual output.
here=$(dirname "$0")
real=$(PATH=$(echo "$PATH" | tr : '\n' | grep -vxF "$here" | paste -sd:) command -v bun) || {
  echo "bun: command not found" >&2
  exit 127
}
[ "$1" = test ] && [ -z "$CI_TEST_RUNNER" ] || exec "$real" "$@"
shift
for word; do
  shift
  case $word in --randomize | --bail | --bail=*) ;; *) set -- "$@" "$word" ;; esac
done
stem=$here/../results/$(date +%s%N)-$$
mkdir -p "$here/../results"
pwd > "$stem.cwd"
# What a failure says is only in the output.
{
  CI_TEST_RUNNER=$$ "$real" test "$@" --reporter=junit --reporter-outfile="$stem.xml" 2>&1
  echo $? > "$stem.exit"
} | tee "$stem.out"
tail -c 1000000 "$stem.out" > "$stem.log"
exit "$(cat "$stem.exit")"
