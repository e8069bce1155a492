#!/bin/bash
# Stands in for `mvn` and `gradle`. It gives them the box's settings, and has them run every test afresh.
program=${0##*/}
given=("$@")
real=$(PATH=${PATH//"$CI_JAVA_WRAPPERS:"/} command -v "$program") || { echo "$program: command not found"; exit 127; }
JAVA_HOME=$(readlink -f "$(command -v java)")
export JAVA_HOME=${JAVA_HOME%/bin/java}
quick=-XX:TieredStopAtLevel=1 # a build is over before the slower compiler pays

# A rerun is of the suspects' classes alone, if each of them is named by its file.
if [[ $CI_TEST_ONLY ]] && ! grep -qvE '^[^:]*\.(java|kt|groovy)::' "$CI_TEST_ONLY"; then
  CI_TEST_CLASSES=$(sed -E 's/\.\w+::.*//; s|.*/||' "$CI_TEST_ONLY" | sort -u | paste -sd ,)
  export CI_TEST_CLASSES
fi

arguments=()
if [[ $program == mvn ]]; then
  export MAVEN_OPTS="$quick $MAVEN_OPTS -Djavax.net.ssl.trustStore=$CI_JAVA/trust.jks"
  settings=-s
  for argument; do
    case $argument in
      deploy) arguments+=(install) ;;
      -ff | --fail-fast) ;;
      -s | --settings | --settings=*) settings=-gs && arguments+=("$argument") ;;
      *) arguments+=("$argument") ;;
    esac
  done
  arguments+=(
    -B "$settings" "$CI_MAVEN_SETTINGS" "-Dmaven.repo.local=$CI_JAVA/repository"
    -Dmaven.test.failure.ignore=true -Dsurefire.skipAfterFailureCount=0
    "-Daether.connector.http.retryHandler.serviceUnavailable=429,502,503,504"
    -Dmaven.build.cache.enabled=false -Ddevelocity.cache.local.enabled=false -Dscan=false
    -Dorg.slf4j.simpleLogger.log.org.apache.maven.cli.transfer.Slf4jMavenTransferListener=warn
  )
  [[ $CI_MEASURING ]] && arguments+=(-Djacoco.skip=true)
  # Surefire would take an integration test for one of its own if it were named.
  if [[ $CI_TEST_CLASSES && -z $(find . -name failsafe-reports -print -quit) ]]; then
    arguments+=("-Dtest=${CI_TEST_CLASSES//,/*,}*" -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false)
  fi
else
  export GRADLE_USER_HOME=$CI_JAVA/gradle GRADLE_OPTS="$quick $GRADLE_OPTS"
  for argument; do
    case $argument in
      --scan | --daemon | --build-cache | --configuration-cache | --fail-fast | --continue) ;;
      *) arguments+=("$argument") ;;
    esac
  done
  own=$(sed -nE 's/\r//; s/^org\.gradle\.jvmargs *= *([^\\]*)$/\1/p' gradle.properties 2>/dev/null | tail -n 1)
  arguments=(--continue --console=plain "-Dorg.gradle.jvmargs=$quick ${own:--Xmx1g}" "${arguments[@]}")
fi

record=$(mktemp -p "$CI_JAVA")
"$real" "${arguments[@]}"
status=$?

# Gradle starts a daemon even when it is told not to keep one, and returns a moment before that ends.
for log in "$CI_JAVA"/gradle/daemon/*/daemon-*.out.log; do
  [[ $log -nt $record && $log =~ ([0-9]+)\.out\.log$ ]] && timeout 20 tail -s 0.1 --pid="${BASH_REMATCH[1]}" -f /dev/null
done

# Surefire lists the whole class path in each report, which would fill a step's room for results.
find . -path '*-reports/TEST-*.xml' -newer "$record" -exec sed -i '/^ *<property name=.*\/>$/d' {} +

# Coverage repeats each command that ran tests.
if [[ ! $CI_MEASURING$CI_TEST_RERUN && $(find . -name 'TEST-*.xml' -newer "$record" -print -quit) ]]; then
  { printf '%s\0' "$status" "$PWD" $((${#given[@]} + 1)) "$0" "${given[@]}" && env -0; } >"$CI_JAVA/runs/${record##*/}"
fi
rm -f "$record"
exit "$status"
