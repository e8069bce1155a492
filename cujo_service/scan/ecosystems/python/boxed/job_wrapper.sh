# Stands before Python's installers and task runners in a job's step. The box's Python is the project's environment.
arguments=()
for argument; do
  case $program:$argument in
    # A lock file names the registry that made it, so with a mirror it always counts as out of date.
    uv:--system | uv:--locked | pip:--user | pip3:--user) ;;
    *) arguments+=("$argument") ;;
  esac
done
case $program in
  uv)
    [[ $1 == python && ($2 == install || $2 == pin) || $1 == self ]] && exit 0
    if [[ $1 == venv && (" $* " == *" .venv "* || $# == 1 || $2 == -*) && $VIRTUAL_ENV && ! -d .venv/ ]]; then
      exec ln -s "$VIRTUAL_ENV" .venv
    fi
    [[ $1 == venv && -L .venv && (" $* " == *" .venv "* || $# == 1 || $2 == -*) ]] && exit 0
    # As the set-up action does, so that it counts before `.python-version`.
    UV_PYTHON=$(command -v python) && export UV_PYTHON
    ;;
  pipx)
    [[ $1 == ensurepath || $1 == inject ]] && exit 0
    [[ $1 == install || $1 == run ]] && exec uv tool "${@/#--spec/--from}"
    ;;
  pip | pip3)
    # A runner has a recent pip, where an environment starts with the one that came with its Python.
    if [[ $VIRTUAL_ENV && ! -e $VIRTUAL_ENV/.recent-pip ]]; then
      : > "$VIRTUAL_ENV/.recent-pip"
      UV_HTTP_RETRIES=0 uv pip install --quiet --upgrade pip 2> /dev/null
    fi
    # On a runner these get no place in the environment that they manage, from which a sync would remove them.
    if [[ " $* " == *" install "* && " $*" != *\ @(poetry|pdm)-* ]]; then
      rest=()
      for argument in "${arguments[@]}"; do
        if [[ $argument =~ ^(poetry|pdm|pipenv)([=\<\>~].*)?$ ]]; then
          uv tool install --quiet "$argument" || exit
          has_tool=1
        else
          rest+=("$argument")
        fi
      done
      [[ $has_tool && " ${rest[*]#install}" != *\ [!\ -]* ]] && exit 0
      arguments=("${rest[@]}")
    fi
    ;;
  *) command -v "$program" > /dev/null || exec uv tool run --quiet "$program" "$@" ;;
esac
exec "$program" "${arguments[@]}"
