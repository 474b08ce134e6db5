#!/bin/bash
# pg_upgrade keeps models whole. UPGRADE_FROM is the pg_config of the old server, for which the
# build directory holds pg_bayes.so; by default both servers are of the same version.
# shellcheck source=tests/lifecycle/support/tap.sh
source "$(dirname "$0")/support/tap.sh"

old_server() {
  if [[ -n ${UPGRADE_FROM:-} ]]; then
    SERVER=old PG_CONFIG=$UPGRADE_FROM MODULE='' scripts/server "$@"
  else
    SERVER=old scripts/server "$@"
  fi
}

old_server remove
trap 'old_server remove; remove_home' EXIT
old_programs=$(dirname "$(old_server run which initdb)")
old_run=$(old_server home)/run
make_models -h "$old_run"
want=$(fingerprint -h "$old_run")
old_server stop

make_home
copy_installation
install_build
create_cluster "$home/run/data"
as_server_user pg_upgrade --old-bindir="$old_programs" --new-bindir="$copy$bindir" \
  --old-datadir="$old_run/data" --new-datadir="$home/run/data" >"$home/upgrade.log" ||
  cat "$home/upgrade.log" >&2
start_cluster "$home/run/data"

is "$(fingerprint)" "$want" "models answer the same on $version"
is "$(ask "SELECT bn.add_rows('churn', 'customers')")" churn 'and go on learning'

done_testing
