# shellcheck shell=bash
# A copy of PostgreSQL without the extension, to install into as if it were the system's.
# shellcheck source=tests/lifecycle/support/tap.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../lifecycle/support/tap.sh"

make_home
copy_installation

check_main_job() {
  create_cluster "$home/run/data"
  start_cluster "$home/run/data"
  fresh_database bayes examples/customers.sql
  is "$(ask "SELECT bn.learn('churn', 'customers', target => 'churned')")" churn 'it learns'
  is "$(ask "SELECT round(sum(probability)::numeric, 9)
             FROM bn.posterior('churn', 'churned', '{\"contract\": \"monthly\", \"tenure\": 3}')")" \
    1.000000000 'it gives a posterior'
  is "$(ask "SELECT avg((bn.predict('churn', 'churned', c.*) = churned::text)::int) >
                    avg((NOT churned)::int) FROM customers c")" t 'it predicts better than the mode'
  is "$(ask "SELECT count(filled.age) FROM customers c, bn.impute('churn', c.*) filled")" 5000 \
    'it imputes'
}
