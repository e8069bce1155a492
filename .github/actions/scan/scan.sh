#!/usr/bin/env bash
# Scans what fetch.sh fetched, writes the job summary, and exits as `cujo scan` did.
#   scan.sh FOLDER-OF-CUJO-AND-PYTHON
set -euo pipefail

result=$RUNNER_TEMP/cujo.json
status=0
export CUJO_GITHUB_API_URL=${CUJO_GITHUB_API_URL:-${GITHUB_API_URL-}}
# Text from the pull request reaches the log, where a line that starts with `::` would be a command to the runner.
pause=$(head -c 16 /dev/urandom | sha256sum | cut -c 1-32)
echo "::stop-commands::$pause"
{ "$1/cujo" scan "$RUNNER_TEMP/cujo.git" --base refs/heads/base --head refs/heads/change --sandbox bubblewrap \
    --json --markdown "$GITHUB_STEP_SUMMARY" >"$result"; } 2>&1 || status=$?
echo "::$pause::"

if [[ -s $result ]]; then
    verdict=$("$1/python" -I -c 'import json, sys; print(json.load(sys.stdin)["verdict"])' <"$result")
    printf 'verdict=%s\nresult=%s\n' "$verdict" "$result" >>"$GITHUB_OUTPUT"
    echo "Verdict: $verdict. The job summary has the findings."
else
    echo "Cujo could not scan this pull request. The log names the cause." >>"$GITHUB_STEP_SUMMARY"
fi
exit "$status"
