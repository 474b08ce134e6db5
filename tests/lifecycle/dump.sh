#!/bin/bash
# pg_dump, pg_restore and COPY keep models whole.
# shellcheck source=tests/lifecycle/support/tap.sh
source "$(dirname "$0")/support/tap.sh"

scripts/server start
quiet_psql -c 'CREATE ROLE analyst LOGIN CREATEDB' -c 'CREATE ROLE reader LOGIN'

# From here on an ordinary role does everything, CREATE EXTENSION included.
export PGUSER=analyst
fresh_database original
make_models -d original
quiet_psql -d original -c 'GRANT SELECT ON churn TO reader'
want=$(fingerprint -d original)

createdb plain
pg_dump original | quiet_psql -d plain
is "$(fingerprint -d plain)" "$want" 'a plain dump, by an ordinary role'
is "$(ask -U reader -d plain "SELECT count(*) FROM bn.posterior('churn', 'churned')")" 2 \
  'a grant on a model comes back'
like "$(ask -U reader -d plain "SELECT bn.posterior('chain', 'v1')")" 'permission denied' \
  'a model without a grant stays closed'
like "$(ask -d plain 'INSERT INTO churn TABLE churn')" 'duplicate key' \
  'a restored model still holds one row only'

createdb inserts
pg_dump --rows-per-insert=1000 --quote-all-identifiers original | quiet_psql -1 -d inserts
is "$(fingerprint -d inserts)" "$want" 'a dump as INSERT statements'

createdb custom
pg_dump --format=custom original | pg_restore --single-transaction -d custom
is "$(fingerprint -d custom)" "$want" 'a custom-format dump'

pg_dump --format=custom --clean original | pg_restore --clean --exit-on-error -d custom
is "$(fingerprint -d custom)" "$want" 'a restore over existing models'

createdb parallel
pg_dump --format=directory --jobs=4 --file="$home/dump" original
pg_restore --jobs=4 --exit-on-error -d parallel "$home/dump"
is "$(fingerprint -d parallel)" "$want" 'a parallel dump and restore'

fresh_database single
pg_dump --table=churn original | quiet_psql -d single
posterior="SELECT * FROM bn.posterior('churn', 'churned', '{\"tenure\": 3}')"
is "$(ask -d single "$posterior")" "$(psql -XAt -d original -c "$posterior")" \
  'one model moves alone'

createdb --encoding=LATIN1 --locale=C --template=template0 latin
pg_dump original | quiet_psql -d latin
posterior="SELECT * FROM bn.posterior('\"Odd schema\".\"Every \"\"kind\"\"\"', 'café')"
is "$(ask -d latin "$posterior")" "$(psql -XAt -d original -c "$posterior")" \
  'a restore into another encoding'

mapfile -t models < <(ask -d original 'SELECT name FROM bn.models')
for format in binary csv; do
  exports=() imports=()
  for index in "${!models[@]}"; do
    model=${models[index]} file="'$home/model$index' (FORMAT $format)"
    exports+=(-c "\\copy $model TO $file")
    imports+=(-c "TRUNCATE $model" -c "\\copy $model FROM $file")
  done
  quiet_psql -d original "${exports[@]}"
  quiet_psql -d plain "${imports[@]}"
  is "$(fingerprint -d plain)" "$want" "COPY in $format format"
done

like "$(ask -d original 'DROP EXTENSION pg_bayes')" 'other objects depend on it' \
  'DROP EXTENSION does not take models with it unasked'

export PGUSER=postgres
create_cluster "$home/run/second"
start_cluster "$home/run/second" 5433
pg_dumpall --exclude-database='plain|inserts|custom|parallel|single|latin' |
  sed '/^CREATE ROLE postgres;$/d' | quiet_psql -p 5433 -d postgres
is "$(fingerprint -p 5433 -U analyst -d original)" "$want" 'pg_dumpall into a new server'

done_testing
