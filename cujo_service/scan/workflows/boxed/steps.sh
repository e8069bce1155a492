# Starts a job's steps as a runner does. Each has a folder, in which `start` sets its variables and runs its script.
finished=() groups=()
declare -A running=()
failed=0
# A box waits some seconds for what is left running, to see what it does. The first run has shown that.
[[ $CI_TEST_RERUN ]] && trap 'kill -KILL -- "${groups[@]}" 2> /dev/null' EXIT
for name in "${!separators[@]}"; do export "CI_BOX_$name=${!name}"; done

# put NAME VALUE: the box's own value stays in front, if `separators` says that the variable holds a list.
put() {
  [[ $1 =~ ^[A-Za-z_][A-Za-z0-9_]*$ ]] || return 0
  local own=CI_BOX_$1
  export "$1=${!own:+${!own}${separators[$1]}}$2"
}

# Takes in what the steps that ended in this shell wrote to GITHUB_ENV and GITHUB_PATH.
take_in_earlier_steps() {
  local earlier line name value end
  for earlier in "${finished[@]}"; do
    while IFS= read -r line || [[ $line ]]; do
      name=${line%%=*}
      if [[ $name == *"<<"* ]]; then
        name=${line%%<<*} end=${line#*<<} value=
        while IFS= read -r line && [[ $line != "$end" ]]; do value+=$line$'\n'; done
        put "$name" "${value%$'\n'}"
      elif [[ $line == *=* ]]; then
        put "$name" "${line#*=}"
      fi
    done < "$earlier/env"
    while IFS= read -r line || [[ $line ]]; do PATH=${line:+$line:}$PATH; done < "$earlier/path"
  done
}

perform() {
  export GITHUB_ENV=$1/env GITHUB_PATH=$1/path GITHUB_OUTPUT=$1/output GITHUB_STEP_SUMMARY=$1/summary
  : > "$GITHUB_ENV" > "$GITHUB_PATH" > "$GITHUB_OUTPUT" > "$GITHUB_STEP_SUMMARY"
  source "$1/start"
}

ended() {
  echo "$2" > "$1/code"
  finished+=("$1")
  [[ $2 == 0 ]] || failed=$2
}

run_step() {
  start_step "$1"
  wait_step "$1"
}

start_step() {
  set -m # a process group of its own, so that `cancel_step` reaches all that it started
  perform "$1" &
  running[$1]=$!
  groups+=("-$!")
  set +m
}

wait_step() {
  [[ ${running[$1]} ]] || return 0
  wait "${running[$1]}"
  ended "$1" $?
  unset "running[$1]"
}

cancel_step() {
  [[ ${running[$1]} ]] || return 0
  kill -- "-${running[$1]}" 2> /dev/null
  wait "${running[$1]}" 2> /dev/null
  ended "$1" 0
  unset "running[$1]"
}
