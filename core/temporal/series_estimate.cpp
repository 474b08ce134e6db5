#include "temporal/series_estimate.hpp"

#include <algorithm>
#include <numeric>

#include "parameters/family_limits.hpp"
#include "parameters/gaussian/family_estimate.hpp"

namespace bayes {
namespace {

/// A start is topped up to this many rows, and one more for each number in its family.
constexpr double least_start_rows = 20;

/// Where each member of `part` is in `whole`. Both end with the child. Nothing if one is absent.
std::optional<std::vector<std::size_t>> places_among(std::span<const VariableId> part,
                                                     std::span<const VariableId> whole) {
  std::vector<std::size_t> places;
  for (const VariableId parent : part.first(part.size() - 1)) {
    places.push_back(std::ranges::find(whole, parent) - whole.begin());
    if (places.back() == whole.size()) return std::nullopt;
  }
  places.push_back(whole.size() - 1);
  return places;
}

/// Adds `share` of the totals of one node to those of another, whose parents are among its own.
void add_marginal(const Network& network, VariableId from, VariableId to, double share,
                  FamilyTotals& totals, Context& context) {
  const auto places = places_among(family_of(network.dag(), to), family_of(network.dag(), from));
  if (!places) return;
  const std::vector<std::size_t> numbers =
      network.is_continuous(to)
          ? places_among(network.numbers_in_family(to), network.numbers_in_family(from)).value()
          : std::vector<std::size_t>();
  const std::size_t states = network.states(to);
  std::vector<State> parents(network.parents(from).size());
  std::vector<double> means;
  std::vector<double> products;
  std::size_t group = 0;
  do {
    context.poll();
    std::size_t target = 0;
    for (std::size_t position = 0; position + 1 < places->size(); ++position)
      target =
          target * network.states(network.parents(to)[position]) + parents[(*places)[position]];
    for (std::size_t state = 0; numbers.empty() && state < states; ++state)
      totals.counts[to][target * states + state] +=
          share * totals.counts[from][group * states + state];
    const Moments& moments = totals.moments[from];
    means.clear();
    products.clear();
    for (const std::size_t row : numbers) {
      means.push_back(moments.means(group)[row]);
      for (const std::size_t column : numbers)
        products.push_back(moments.products(group)[row * moments.size + column]);
    }
    if (!numbers.empty())
      totals.moments[to].add(target, share * moments.weight(group), means, products, share);
    ++group;
  } while (network.shape(from).advance(parents));
}

void complete_totals(const Slices& form, const FitProblem& problem, FamilyTotals& totals,
                     Context& context) {
  const Network& network = form.network();
  for (VariableId node = form.size(); node < network.size(); ++node) {
    const VariableId usual = form.slot(node).variable;
    const double available = totals.weight(usual);
    double wanted = available;
    if (form.is_start(node)) {
      const PastCounts& past = problem.families[node].past;
      const double own = totals.weight(node) + (past.gaussian ? past.gaussian->observations : 0) +
                         std::accumulate(past.counts.begin(), past.counts.end(), 0.0);
      if (problem.options.prior == Prior::none && !network.is_continuous(node) && own > 0) continue;
      wanted = least_start_rows + static_cast<double>(network.numbers_in_family(node).size()) - own;
    }
    if (wanted > 0 && available > 0)
      add_marginal(network, usual, node, std::min(wanted / available, 1.0), totals, context);
  }
}

RowCounts as_row_counts(const FitProblem& problem, FamilyTotals& totals, Context& context) {
  RowCounts counts{.total_weight = 1};
  for (VariableId node = 0; node < problem.dag.size(); ++node) {
    const FamilyProblem& family = problem.families[node];
    counts.total_weight = std::max(counts.total_weight, totals.weight(node));
    FamilyData& data = counts.observed.emplace_back();
    if (family.is_dense()) {
      data.table = std::move(totals.counts[node]);
      data.table.resize(static_cast<std::size_t>(family.shape.cells()));
      continue;
    }
    data.rows = FamilyCombinations(family.family.size(), context.memory());
    for_each_cell(
        totals.counts[node], family.shape, context,
        [&](auto parents, State child, double count) { data.rows.add(parents, child, count); });
  }
  counts.known_weights.assign(problem.dag.size(), counts.total_weight);
  return counts;
}

}  // namespace

FittedNetwork estimate_from_totals(const Slices& form, const FitProblem& problem,
                                   FamilyTotals totals, bool infers_nulls, Context& context) {
  complete_totals(form, problem, totals, context);
  FittedNetwork fitted = fit_parameters(problem, as_row_counts(problem, totals, context), context);
  if (form.network().continuous().empty()) return fitted;
  std::vector<Node> nodes = std::move(fitted.network).release();
  for (const VariableId node : form.network().continuous()) {
    const FamilyProblem& family = problem.families[node];
    const Moments pooled = totals.moments[node].pooled();
    // A hidden number has no moments before the first E step.
    if (pooled.weight() == 0 && has_hidden_member(family) && !family.past.gaussian) continue;
    Moments marginal = Moments::zeros(1, 1);
    marginal.add(0, pooled.weight(), pooled.means().last(1), pooled.products().last(1));
    estimate_node(nodes[node], family,
                  with_prior_rows({std::move(totals.moments[node]), pooled.weight()}, family,
                                  problem.options),
                  gaussian_prior(family, problem.options, infers_nulls, marginal), context);
  }
  fitted.network = Network(std::move(nodes));
  return fitted;
}

double log_likelihood_of(const Slices& slices, const FamilyTotals& totals, Context& context) {
  const StepTables tables(slices, context);
  double sum = 0;
  for (VariableId node = 0; node < tables.network.size(); ++node) {
    if (tables.network.is_continuous(node))
      sum += tables.network.gaussian(node).log_likelihood(totals.moments[node]);
    const std::vector<double>& counts = totals.counts[node];
    for_each_step(counts.size(), context, [&](std::size_t cell) {
      if (counts[cell] > 0) sum += counts[cell] * tables.logs[node][cell];
    });
  }
  return sum;
}

}  // namespace bayes
