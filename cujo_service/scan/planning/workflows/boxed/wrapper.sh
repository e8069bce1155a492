# The start of each wrapper that a job's step finds on PATH. What the wrapper starts no longer finds it there.
program=${0##*/}
PATH=${PATH//"${0%/*}:"/}

# Puts on record something that the step needs and does not get.
lacks() { echo "$*" >> "$CI_STEP/lacks"; }

# Runs a linter, notes what came of it under a number, and lets the step go on.
check() {
  local log=$CI_STEP/check-$1
  shift
  [[ $CI_TEST_RERUN ]] && exit 0
  "$@" 2>&1 | tee "$log.whole"
  local code=${PIPESTATUS[0]}
  { tail -n 40 "$log.whole"; printf '\n%s' "$code"; } > "$log.log"
  exit 0
}

# Runs a test command, notes its exit code, and lets the step go on to its other suites.
suite() {
  local name own
  # The step may have replaced a list, in which the hooks that record the results have to be.
  for name in "${!separators[@]}"; do
    own=CI_BOX_$name
    [[ ${!name} == *"${!own}"* ]] || export "$name=${!own}${!name:+${separators[$name]}${!name}}"
  done
  "$@"
  echo $? >> "$CI_STEP/suites"
  exit 0
}
