#!/bin/bash
# pg_upgrade keeps models whole. OLD_PG_CONFIG and OLD_MODULE name the old server and the
# pg_bayes.so for it; by default both servers are of the same version.
# shellcheck source=tests/lifecycle/support/tap.sh
source "$(dirname "$0")/support/tap.sh"

old_server() {
  SERVER=old PG_CONFIG=${OLD_PG_CONFIG:-$PG_CONFIG} MODULE=${OLD_MODULE:-${MODULE:-}} \
    scripts/server "$@"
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
  find "$home" -name "*upgrade*.log" -exec tail -n 12 {} + >&2
start_cluster "$home/run/data"

is "$(fingerprint)" "$want" "models answer the same on $version"
is "$(ask "SELECT bn.add_rows('churn', 'customers')")" churn 'and go on learning'

done_testing
