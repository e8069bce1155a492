# Stands before `cargo`, and for `rustup`, in a job's step. The box has one toolchain, and measures no coverage for it.
if [[ $program == rustup ]]; then
  [[ $1 == run ]] && exec "${@:3}"
  exit 0
fi
[[ $1 == +* ]] && shift

if [[ $1 == install && " $* " != *" --path"* ]]; then
  [[ " $* " =~ nextest|llvm-cov|tarpaulin|cargo-hack ]] || lacks "the program that \`cargo $*\` builds"
  exit 0
fi

# These run the tests under options of their own. Those that choose tests are kept.
if [[ $1 == llvm-cov || $1 == tarpaulin || "$1 $2" == "hack test" ]] && ! command -v "cargo-$1" > /dev/null; then
  [[ $2 =~ ^(clean|report|show-env)$ ]] && exit 0
  [[ $2 == nextest ]] && kept=(nextest run) || kept=(test)
  while (($#)); do
    case $1 in
      --) kept+=("$@") && break ;;
      --features | -F | --package | -p | --exclude | --test | --manifest-path) kept+=("$1" "$2") && shift ;;
      --features=* | --all-features | --no-default-features | --workspace | --all | --lib | --all-targets | --release)
        kept+=("$1")
        ;;
    esac
    shift
  done
  set -- "${kept[@]}"
fi

[[ $1 == nextest && ($2 == run || $2 == r) && " $* " != *" --no-run "* ]] || exec cargo "$@"
shift 2
arguments=()
for argument; do
  case $argument in
    --fail-fast | --no-fail-fast | --max-fail=* | --no-capture | --nocapture | --no-tests=*) ;;
    *) arguments+=("$argument") ;;
  esac
done
# A rerun is of the suspects alone.
[[ $CI_TEST_ONLY ]] && mapfile -t -O "${#arguments[@]}" arguments < <(sed -nE 's/^[^:]*::-*//p' "$CI_TEST_ONLY")
NEXTEST_EXPERIMENTAL_LIBTEST_JSON=1 cargo nextest run --no-fail-fast --no-tests=pass --message-format=libtest-json \
  --cargo-message-format=json-render-diagnostics "${arguments[@]}" > "$(mktemp -p "$CI_RECORDERS/cargo/results" --suffix=.nextest)"
exit
