#!/bin/bash
# A hot standby and a logical subscriber answer as the primary does, also after retraining.
# shellcheck source=tests/lifecycle/support/tap.sh
source "$(dirname "$0")/support/tap.sh"

standby=5433 subscriber=5434

await_replicas() {
  await "SELECT count(*) = 2 FROM pg_stat_replication
         WHERE replay_lsn >= '$(ask 'SELECT pg_current_wal_lsn()')'"
}

scripts/server start
quiet_psql -c 'ALTER SYSTEM SET wal_level = logical' -c 'ALTER SYSTEM SET autovacuum = off'
scripts/server stop
scripts/server start
make_models -d bayes
quiet_psql -c 'CREATE PUBLICATION everything FOR ALL TABLES'

as_server_user pg_basebackup -D standby --write-recovery-conf --checkpoint=fast --no-sync
start_cluster "$home/run/standby" $standby
is "$(fingerprint -p $standby)" "$(fingerprint)" 'a standby answers as the primary does'
is "$(ask -p $standby "SELECT count(*) > 0 FROM bn.discover('customers')")" t \
  'a standby runs what only reads'
like "$(ask -p $standby "SELECT bn.learn('other', 'customers')")" 'read-only transaction' \
  'a standby refuses to make a model'

create_cluster "$home/run/subscriber"
start_cluster "$home/run/subscriber" $subscriber
createdb -p $subscriber bayes
pg_dump --schema-only --no-publications | quiet_psql -p $subscriber
quiet_psql -p $subscriber -c "ALTER SYSTEM SET wal_retrieve_retry_interval = '50ms'" \
  -c 'SELECT pg_reload_conf()' \
  -c "CREATE SUBSCRIPTION everything CONNECTION 'host=$PGHOST dbname=bayes user=postgres'
      PUBLICATION everything"
await -p $subscriber "SELECT bool_and(srsubstate IN ('s', 'r')) FROM pg_subscription_rel"
quiet_psql -p $subscriber -c 'REFRESH MATERIALIZED VIEW a_stored_prediction' \
  -c 'REFRESH MATERIALIZED VIEW a_stored_posterior'
is "$(fingerprint -p $subscriber)" "$(fingerprint)" 'a subscriber copies the models'

# warm_session_follows PORT ROWS: one session asks, waits for a model of ROWS rows, and asks again.
warm_session_follows() {
  local question="SELECT probability FROM bn.posterior('churn', 'churned') ORDER BY ordinal"
  local retrain="SELECT bn.learn('churn', 'SELECT * FROM customers WHERE id <= $2',
                                 target => 'churned', replace => true)"
  local before answers
  before=$(ask "$question")
  answers=$({
    echo "$question; \\! touch $home/asked-$2"
    until [[ -e $home/asked-$2 ]]; do sleep 0.05; done
    quiet_psql -c "$retrain"
    await_replicas
    echo "$question;"
  } | psql -X -At -p "$1")
  is "$answers" "$before"$'\n'"$(ask "$question")" "$3"
}

warm_session_follows $standby 1500 'a session on the standby sees a retrained model'
warm_session_follows $subscriber 2000 'a session on the subscriber sees a retrained model'

quiet_psql -p $subscriber -c 'ALTER SUBSCRIPTION everything SET (binary = true)'
await "SELECT count(*) = 1 FROM pg_stat_activity WHERE query LIKE 'START_REPLICATION%binary%'"
quiet_psql -c "SELECT bn.add_rows('churn', 'SELECT * FROM customers WHERE id > 4000')"
await_replicas
is "$(fingerprint -p $subscriber)" "$(fingerprint)" 'an update arrives in binary form'

as_server_user pg_ctl -D standby -s promote
is "$(fingerprint -p $standby)" "$(fingerprint)" 'a promoted standby keeps the models'
is "$(ask -p $standby "SELECT bn.fit('other', 'customers', 'contract -> churned')")" other \
  'and makes new ones'

done_testing
