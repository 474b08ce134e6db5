#!/bin/bash
# Models and views that a release's own library made answer the same under the current one, before
# and after ALTER EXTENSION UPDATE. scripts/test-upgrade sets RELEASE and RELEASED_BUILD.
# shellcheck source=tests/lifecycle/support/tap.sh
source "$(dirname "$0")/../lifecycle/support/tap.sh"

answers() { psql -X -q -At -v ON_ERROR_STOP=1 "$@" -f tests/upgrade/answers.sql; }
installed() { ask "SELECT extversion FROM pg_extension WHERE extname = 'pg_bayes'"; }
stored_version() { ask "SELECT get_byte(bn.network_send(network), 7) FROM $1"; }

BUILD=$RELEASED_BUILD scripts/server start
is "$(installed)" "$RELEASE" 'the release is installed'
quiet_psql -f examples/customers.sql -f "$support/models.sql" -f tests/upgrade/views.sql
before=$(answers)

stop_clusters
install_build
start_cluster "$home/run/data"
is "$(answers)" "$before" 'the new library serves the old catalog'

quiet_psql -c 'ALTER EXTENSION pg_bayes UPDATE'
is "$(installed)" "$(ask "SELECT default_version FROM pg_available_extensions WHERE name = 'pg_bayes'")" \
  'the update runs under the views'
is "$(answers)" "$before" 'models and views answer as before'
is "$(stored_version churn)" 1 'the update rewrites no model'

quiet_psql -c 'CREATE DATABASE restored'
pg_dump bayes | quiet_psql -d restored
is "$(answers -d restored)" "$before" 'and so they do after a dump and a restore'

quiet_psql -c "SELECT bn.add_rows('churn', 'SELECT * FROM customers WHERE id BETWEEN 1001 AND 2000')"
is "$(ask "SELECT training_rows FROM bn.models WHERE name = 'churn'::regclass")" 2000 'an old model takes more rows'
is "$(stored_version churn)" 2 'and is then stored in the current version'
like "$(ask 'SELECT count(predicted) FROM predictions')" '^100$' 'under the same views'

done_testing
