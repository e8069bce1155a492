# Stands before `bundle` and `gem` in a job's step. Ruby's own RubyGems and Bundler are read-only, and they will do.
if [[ $program == gem ]]; then
  [[ $1 == update && " $* " == *" --system"* ]] && exit 0
  names=$(printf '%s\n' "${@:2}" | grep -E '^[A-Za-z]' | cut -d: -f1 | sort -u)
  [[ ($1 == install || $1 == update) && $names == bundler ]] && exit 0
elif [[ ${1:-install} == install ]]; then
  # As in the project's own install, no source is asked if Ruby's gems will do.
  bundle install --local "${@:2}" 2> /dev/null && exit 0
fi
exec "$program" "$@"
