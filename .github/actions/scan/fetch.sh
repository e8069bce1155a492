#!/usr/bin/env bash
# Fetches BASE and HEAD with their history. Nothing is checked out, so none of the code is on the runner as files.
set -euo pipefail

for commit in "$BASE" "$HEAD"; do
    if [[ ! $commit =~ ^[0-9a-f]{40,64}$ ]]; then
        echo "::error::Run this on pull_request or merge_group, or give 'base' and 'head' as full commit ids."
        exit 2
    fi
done

git init --quiet --bare "$RUNNER_TEMP/cujo.git"
# The helper reads the token from the environment, which keeps it out of command lines and files.
# shellcheck disable=SC2016
git -C "$RUNNER_TEMP/cujo.git" -c credential.helper= \
    -c credential.helper='!echo username=x-access-token; echo "password=$TOKEN" #' \
    fetch --quiet --force --tags "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$BASE:refs/heads/base" "$HEAD:refs/heads/head"
