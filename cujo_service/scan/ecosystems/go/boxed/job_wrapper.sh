# Stands before `go`, and for the programs that only dress up the output of `go test`, in a job's step.
if [[ $program == go && ($1 == run || $1 == tool) && $2 == *gotestsum* ]]; then
  shift 2
elif [[ $program == go && $1 == install && $2 =~ gotestsum|richgo ]]; then
  exit 0
elif [[ $program != gotestsum ]]; then
  exec go "$@"
fi
packages=
while (($#)); do
  case $1 in
    --) shift && break ;;
    --packages=*) packages=${1#*=} ;;
    --packages) packages=$2 ;;
    --raw-command) is_raw=1 ;;
    . | ./*) [[ $before == -* && $before != *=* ]] || packages+=" $1" ;;
  esac
  before=$1
  shift
done
[[ $is_raw ]] && exec "$@"
(($#)) || packages=${packages:-./...}
# shellcheck disable=SC2086 # a list of words
exec go test "$@" $packages
