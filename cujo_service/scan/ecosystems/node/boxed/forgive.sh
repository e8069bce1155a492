#!/bin/bash
# The shell for npm's, pnpm's and Yarn 1's scripts. That of a package in CI_FORGIVEN runs, but cannot fail the install.
bash "$@"
code=$?
case " $CI_FORGIVEN " in *" ${PWD##*/node_modules/} "*) exit 0 ;; esac
exit $code
