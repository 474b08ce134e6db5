#!/bin/bash
# ALTER EXTENSION UPDATE from each version in sql/released gives what a fresh install gives.
# shellcheck source=tests/lifecycle/support/tap.sh
source "$(dirname "$0")/support/tap.sh"
shopt -s nullglob

describe() { psql -X -q -At -v ON_ERROR_STOP=1 -d "$1" -f "$support/describe_extension.sql"; }

# install_version VERSION: makes the database "old".
install_version() {
  quiet_psql -c 'DROP DATABASE IF EXISTS old' -c 'CREATE DATABASE old'
  quiet_psql -d old -c "CREATE EXTENSION pg_bayes VERSION '$1'"
}

scripts/server start
scripts=$copy$sharedir/extension
current=$(ask "SELECT extversion FROM pg_extension WHERE extname = 'pg_bayes'")
fresh=$(describe bayes)

for script in sql/released/pg_bayes--*.sql; do
  released=$(basename "${script#*--}" .sql)
  install -m 644 "$script" "$scripts"
  install_version "$released"
  quiet_psql -d old -c 'ALTER EXTENSION pg_bayes UPDATE'
  is "$(describe old)" "$fresh" "an update from $released equals a fresh install"
done

# A rehearsal with an invented earlier version, which shows that the comparison has teeth.
umask 022
{
  cat "$scripts/pg_bayes--$current.sql"
  echo 'ALTER FUNCTION bn.posterior VOLATILE;'
  echo 'CREATE FUNCTION bn.retired() RETURNS int RETURN 1;'
} >"$scripts/pg_bayes--rehearsal.sql"
echo 'DROP FUNCTION bn.retired;' >"$scripts/pg_bayes--rehearsal--halfway.sql"
echo 'ALTER FUNCTION bn.posterior STABLE;' >"$scripts/pg_bayes--halfway--$current.sql"

install_version rehearsal
make_models -d old
answers=$(fingerprint -d old)
quiet_psql -d old -c "ALTER EXTENSION pg_bayes UPDATE TO 'halfway'"
like "$(diff <(describe old) <(echo "$fresh") || true)" STABLE 'an incomplete update is noticed'
quiet_psql -d old -c 'ALTER EXTENSION pg_bayes UPDATE'
is "$(describe old)" "$fresh" 'a complete update equals a fresh install'
is "$(fingerprint -d old)" "$answers" 'models and views come through an update'

done_testing
