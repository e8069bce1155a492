# Stands in for the programs with which a job changes its runner. What they would install or start, the box has already.
skip_options() {
  while [[ ${words[0]} == -* ]]; do
    [[ ${words[0]} == -u || ${words[0]} == --user ]] && export PGUSER=${words[1]}
    [[ " $* " == *" ${words[0]} "* ]] && words=("${words[@]:2}") || words=("${words[@]:1}")
  done
}

words=("$@")
case $program in
  sudo)
    skip_options -u --user -g
    env "${words[@]}" && exit
    code=$?
    [[ $CI_STEP_HAS_TESTS ]] && exit $code
    lacks "root, for \`${words[*]:0:4}\`"
    ;;
  apt | apt-get)
    [[ " $* " == *" install "* ]] || exit 0
    for word; do
      [[ $word == -* || $word == install || " $CI_KNOWN_PACKAGES " == *" ${word%%=*} "* ]] || lacks "the system package $word"
    done
    ;;
  xvfb-run)
    skip_options -s -n -e -f -w --server-args
    exec "${words[@]}"
    ;;
  redis-server)
    [[ $1 == --version || $CI_STEP_HAS_TESTS ]] && exec redis-server "$@"
    ;;
  docker | docker-compose)
    [[ $1 == compose ]] && words=("${words[@]:1}")
    skip_options -f --file -p --project-name --profile --env-file --progress --ansi
    verb=${words[0]} words=("${words[@]:1}")
    case $verb in
      exec)
        skip_options -e --env -u --user -w
        case ${words[1]} in
          psql | pg_* | createdb | createuser | dropdb | mysql* | redis-cli | valkey-cli)
            export PGUSER=${PGUSER:-postgres}
            exec "${words[@]:1}"
            ;;
        esac
        ;;
      inspect) echo healthy && exit ;;
      run | up) [[ $CI_JOB_HAS_SERVERS && " $* " =~ \ (-[a-z]*d[a-z]*|--detach|--wait)\  ]] && exit ;;
      build | buildx | push) ;;
      *) exit 0 ;;
    esac
    lacks Docker
    echo "$program $verb: a box has no Docker" >&2
    exit 1
    ;;
  sleep)
    # The job has a container that the box lacks, and a loop that waits for it would never end.
    echo >> "$CI_STEP/sleeps"
    (($(wc -l < "$CI_STEP/sleeps") < 20)) && exec sleep "$@"
    lacks "a server that never answers"
    kill $PPID
    ;;
esac
exit 0
