#!/usr/bin/env bash
# Fetches BASE and HEAD with their history. Nothing is checked out, so none of the code is on the runner as files.
set -euo pipefail

commit_id='^[0-9a-f]{40,64}$'
# An event's `base.sha` is where the branch once was, and in a merge group it holds the entries ahead. So: the tip.
[[ $BASE =~ $commit_id ]] || BASE=refs/heads/${BASE#refs/heads/}
if [[ ! $HEAD =~ $commit_id ]] || ! git check-ref-format --allow-onelevel "$BASE"; then
    echo "::error::Run this on pull_request or merge_group, or give 'base' as a branch and 'head' as a full commit id."
    exit 2
fi

git init --quiet --bare "$RUNNER_TEMP/cujo.git"
# Submodules with relative addresses start from this.
git -C "$RUNNER_TEMP/cujo.git" config remote.origin.url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
# The helper reads the token from the environment, which keeps it out of command lines and files.
# shellcheck disable=SC2016
git -C "$RUNNER_TEMP/cujo.git" -c credential.helper= \
    -c credential.helper='!echo username=x-access-token; echo "password=$TOKEN" #' \
    fetch --quiet --force --tags "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$BASE:refs/heads/base" "$HEAD:refs/heads/change"
