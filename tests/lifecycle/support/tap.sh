# shellcheck shell=bash
# Gives a test script a private server of its own, removed at exit, and TAP output.
set -euo pipefail
support=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
SERVER=$(basename "$0" .sh)
export SERVER
# shellcheck source=scripts/lib/cluster.sh
source "$support/../../../scripts/lib/cluster.sh"
cd "$checkout"
remove_home
trap remove_home EXIT

tests=0

# is HAVE WANT DESCRIPTION; an empty WANT fails too, since it means that nothing was compared.
is() {
  if [[ -n $2 && $1 == "$2" ]]; then
    echo "ok $((++tests)) - $3"
  else
    echo "not ok $((++tests)) - $3"
    diff <(echo "$2") <(echo "$1") | sed 's/^/# /' >&2 || true
  fi
}

# like HAVE PATTERN DESCRIPTION
like() {
  if [[ $1 =~ $2 ]]; then is "$1" "$1" "$3"; else is "$1" "something like: $2" "$3"; fi
}

done_testing() { echo "1..$tests"; }

# ask [psql option..] SQL: prints the rows, or the error.
ask() {
  PGOPTIONS='-c client_min_messages=warning' psql -X -q -At "${@:1:$#-1}" -c "${!#}" 2>&1 || true
}

# await [psql option..] SQL: waits up to a minute for the query to give true.
await() {
  local deadline=$((SECONDS + 60))
  until [[ $(ask "$@") == t ]]; do
    ((SECONDS < deadline)) || { echo "Bail out! Never true: ${!#}"; exit 1; }
    sleep 0.05
  done
}

# make_models [psql option..]: fills a database with a model of each kind, and views over them.
make_models() {
  quiet_psql "$@" -f examples/customers.sql -f "$support/models.sql" -f "$support/every_function.sql"
}

# fingerprint [psql option..]: what those models hold and answer.
fingerprint() { psql -X -q -At -v ON_ERROR_STOP=1 "$@" -f "$support/fingerprint.sql"; }

# require_extension NAME: skips the whole file where that extension is not installed.
require_extension() {
  [[ -f $sharedir/extension/$1.control ]] && return
  echo "1..0 # SKIP $1 is not installed for $version"
  exit
}
