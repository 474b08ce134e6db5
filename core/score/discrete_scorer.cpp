#include "score/discrete_scorer.hpp"

#include "score/table_scorer.hpp"

namespace bayes {

std::unique_ptr<FamilyScorer> make_discrete_scorer(const Counter& counter,
                                                   const ScoreOptions& options, Context& context) {
  switch (options.kind) {
    case Score::bdeu:
    case Score::bds:
    case Score::k2:
    case Score::bde:
      return make_dirichlet_scorer(counter, options, context);
    default:
      return make_likelihood_scorer(counter, options, context);
  }
}

double score_graph(const Dataset& data, const Dag& dag, const ScoreOptions& options,
                   Context& context) {
  const Counter counter(data, context);
  return make_discrete_scorer(counter, options, context)->score(dag);
}

}  // namespace bayes
