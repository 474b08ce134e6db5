#!/bin/bash
# Training on a table that Citus distributes gives the model that a local copy gives.
# shellcheck source=tests/lifecycle/support/tap.sh
source "$(dirname "$0")/support/tap.sh"
# shellcheck source=tests/lifecycle/support/citus.sh
source "$support/citus.sh"
require_extension citus

start_citus
quiet_psql <<'END'
CREATE TABLE near AS
SELECT n AS id, n / 5 AS customer, abs(hashint4(n / 5)) % 20 AS region,
       (ARRAY['gold', 'it''s', ' gold ', 'free', E'\t', NULL])[1 + a % 6] AS plan,
       CASE WHEN c % 13 = 0 THEN 'NaN' ELSE b % 9000 / 7.0 + 300 * (a % 6) END AS amount,
       CASE WHEN c % 97 = 0 THEN 'infinity' ELSE date '0010-01-01 BC' + c % 9000 END AS day,
       b % 9000 + c % 3000 > 6000 AS paid, (n % 4 / 2.0)::real AS weight
FROM generate_series(1, 60000) n, abs(hashint4(n)) a, abs(hashint4(a)) b, abs(hashint4(b)) c;
CREATE TABLE far AS TABLE near;
SELECT create_distributed_table('far', 'id', shard_count => 4);
SELECT bn.fit('shape', 'near', 'plan -> amount, amount -> paid, day');

CREATE FUNCTION difference() RETURNS float8 LANGUAGE plpgsql AS $$ begin
  RETURN (SELECT max(coalesce(greatest(abs(near.probability - far.probability),
                                       abs(near.upper - far.upper)), 1))
          FROM bn.probabilities('near_model') near
          FULL JOIN bn.probabilities('far_model') far USING (variable, state, given));
end $$;
END

# same SETTINGS TOLERANCE CALL: the call has MODEL and SOURCE, and the settings apply to the shards.
same() {
  local near=${3//MODEL/\'near_model\'} far=${3//MODEL/\'far_model\'}
  is "$(ask "DROP TABLE IF EXISTS near_model, far_model; SELECT ${near//SOURCE/\'near\'};
             $1; SELECT ${far//SOURCE/\'far\'}; SELECT difference() < $2" | tail -n 1)" t \
    "$1: ${3%%$'\n'*}"
}

# commands_for STATEMENTS: what the coordinator sends to the workers.
commands_for() { psql -X -q -c 'SET citus.log_remote_commands = on' -c "$1" 2>&1; }

refit="bn.fit(MODEL, SOURCE, template => 'shape'"
for route in auto distinct_rows counts; do
  settings="SET bn.shard_transfer = $route; SET DateStyle = 'SQL, DMY'"
  same "$settings" 1e-9 "bn.learn(MODEL, SOURCE, columns => '{region, paid}')"
  same "$settings" 1e-9 "bn.fit(MODEL, SOURCE, 'plan -> amount, day', missing => 'mode')"
  same "$settings" 1e-9 "bn.add_rows(bn.fit(MODEL, 'SELECT * FROM near WHERE id < 900',
                           'plan -> paid, amount', missing => 'drop_rows'), SOURCE)"
  same "$settings" 1e-3 "bn.fit(MODEL, SOURCE, 'region -> paid', group_by => 'customer')"
done
settings="SET bn.shard_transfer = counts; SET bn.memory_limit = '8MB'; SET bn.threads = 1"
same "$settings" 1e-9 "$refit, missing => 'drop_rows', weight => 'weight',
                              options => '{\"find_entities\": false}')"
same "$settings" 0.03 "$refit, prior => 'laplace')"

few_kinds="SELECT bn.fit('m', 'far', 'region -> paid', replace => true)"
quiet_psql -c 'CREATE TABLE few AS TABLE near LIMIT 100' \
  -c "SELECT create_distributed_table('few', 'id')"
is "$(commands_for "SET client_min_messages = debug2; SELECT bn.fit('f', 'few', 'paid')" |
  grep -c 'Router planner cannot handle')" 1 'a small table is planned once, and not probed'
quiet_psql -c 'INSERT INTO far SELECT near.* FROM near, generate_series(1, 3)'
is "$(commands_for "$few_kinds" | grep -c 'SELECT region, paid FROM')" 0 \
  'few distinct rows are grouped on the workers'
is "$(commands_for "SELECT bn.fit('m', 'far', 'amount, day', replace => true)" |
  grep -c 'SELECT amount, day FROM')" 4 'many are fetched once, without the other columns'
like "$(commands_for "SET bn.shard_transfer = counts; SELECT bn.learn('l', 'far')")" \
  'issuing SELECT id AS c0[^;]* FROM public.far_[0-9]+ far WHERE [^;]*hashtidextended' \
  'the workers draw the sample'
is "$(ask "BEGIN; DELETE FROM far WHERE id > 1000; $few_kinds;
           SELECT training_rows FROM bn.model_summary('m'); ROLLBACK" | tail -n 1)" 4000 \
  'a transaction trains on its own changes'
quiet_psql -c 'CREATE ROLE analyst LOGIN' -c 'GRANT ALL ON SCHEMA public TO analyst' \
  -c 'GRANT SELECT (paid) ON far TO analyst'
like "$(psql -X -At -U analyst -c "SELECT training_rows
          FROM bn.model_summary(bn.fit('a', 'far', 'paid'))" 2>&1)" \
  'you lack SELECT on public.far.*240000' 'grants on columns are enough'
quiet_psql -c 'CREATE EXTENSION IF NOT EXISTS citus_columnar' \
  -c 'CREATE TABLE packed USING columnar AS TABLE near' \
  -c "SELECT create_distributed_table('packed', 'id', shard_count => 2)"
like "$(psql -X -At -c 'SET bn.shard_transfer = counts' -c "SELECT training_rows
          FROM bn.model_summary(bn.fit('p', 'packed', 'paid'))" 2>&1)" \
  'cannot be sampled there.*60000' 'a columnar table is fetched'

# Each scan may meet other values, other NULLs, wrong weights or no rows at all.
quiet_psql -c 'TRUNCATE far'
cat >"$home/churn.sql" <<'END'
\set k random(1, 1000)
INSERT INTO far SELECT id, customer, region + :k, CASE WHEN :k % 3 > 0 THEN plan || :k END,
                       amount * :k, day + :k, paid, CASE WHEN :k % 10 > 0 THEN weight END
FROM near WHERE id <= 12 * :k;
\sleep 30 ms
DELETE FROM far;
END
pgbench -n -T 600 -f "$home/churn.sql" >/dev/null 2>&1 &
writer=$!
outcomes=$(for _ in {1..25}; do
  for call in "bn.learn('m', 'far', exclude => '{id}', replace => true)" \
    "bn.fit('m', 'far', 'plan -> region', missing => 'mode', replace => true)" \
    "bn.fit('m', 'far', template => 'shape', weight => 'weight', replace => true)" \
    "bn.add_rows(bn.import('m', bn.export('shape'), replace => true), 'far')"; do
    echo "SELECT 'valid' FROM bn.import('copy', bn.export($call), replace => true);"
  done
done | psql -X -q -At -c "SET bn.shard_transfer = counts" \
  -c 'SET client_min_messages = error' -v VERBOSITY=terse -f - 2>&1)
kill "$writer"
# These are what one scan of some moment's rows gives too.
is "$(grep -vE 'the source has no rows|weight column "weight" holds|is all NULL' \
  <<<"$outcomes" | sort -u)" valid 'concurrent writes leave every model valid'

done_testing
