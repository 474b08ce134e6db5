#include "parameters/fit_problem.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "parameters/cells.hpp"
#include "parameters/family_limits.hpp"
#include "parameters/training_rows.hpp"
#include "schema/state_matcher.hpp"

namespace bayes {
namespace {

/// A compact node's counts are a table up to this size, which gives it exact expected counts.
constexpr double max_expanded_cells = 1 << 17;

std::vector<double> prior_by_state(const Variable& variable, const VariableParameters& asked) {
  if (asked.prior.empty()) return {};
  const StateMatcher matcher(variable);
  std::vector<double> prior(variable.size());
  for (const auto& [label, count] : asked.prior) {
    prior[matcher.require(label)] += require_range(
        fmt::format("the prior of {}", quote(variable.name)), count, 0, max_pseudo_count);
  }
  return prior;
}

/// OR and AND are for two states; asked of all variables, they become MAX and MIN where needed.
DistributionKind fitting_kind(DistributionKind kind, const Variable& variable, bool was_named) {
  const bool is_or = kind == DistributionKind::noisy_or;
  if (variable.size() == 1) return DistributionKind::table;
  if (variable.size() == 2 || (!is_or && kind != DistributionKind::noisy_and)) return kind;
  const DistributionKind graded = is_or ? DistributionKind::noisy_max : DistributionKind::noisy_min;
  if (!was_named) return graded;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("{} needs two states, and {} has {}", name_of(kind, distribution_kinds),
                          quote(variable.name), variable.size()),
              fmt::format("Use \"{}\".", name_of(graded, distribution_kinds)));
}

/// The template's node, if it has the same states and the same parents in the same order.
const Node* template_node(const FitProblem& problem, const FamilyProblem& family) {
  const Network* network = problem.options.template_network.get();
  const auto id = network ? network->names().find_exact(family.child().name) : std::nullopt;
  if (!id) return nullptr;
  const auto is_same = [&](VariableId member, const Variable* variable) {
    return network->variable(member).name == variable->name &&
           network->variable(member).domain.states == variable->domain.states;
  };
  return std::ranges::equal(family_of(network->dag(), *id), family.family, is_same)
             ? &network->node(*id)
             : nullptr;
}

void require_sparse_table_fits(const FamilyProblem& family, const ParameterOptions& options) {
  const std::string name = quote(family.child().name);
  if (!has_automatic_prior(family, options)) {
    throw Error(ErrorKind::unsupported,
                fmt::format("the sparse table of {} takes only the prior \"auto\"", name));
  }
  if (family.shape.configurations() >= max_sparse_configurations) {
    throw Error(
        ErrorKind::limit_exceeded,
        fmt::format("the parents of {} have too many combinations for a sparse table", name),
        "Give it fewer parents, or the distribution \"tree\".");
  }
}

FamilyProblem make_family_problem(const FitProblem& problem, VariableId node) {
  const Variable& variable = problem.variables[node];
  FamilyProblem family{.shape = shape_of(problem.variables, problem.dag, node)};
  for (const VariableId member : family_of(problem.dag, node)) {
    family.family.push_back(&problem.variables[member]);
  }
  const auto entry = problem.options.variables.find(variable.name);
  const VariableParameters asked =
      entry == problem.options.variables.end() ? VariableParameters{} : entry->second;
  for (const Variable* member : family.family) require_modelled_arc(*member, variable);
  if (variable.is_continuous()) {
    if (!asked.prior.empty() || asked.distribution)
      require_states(variable, "a \"prior\" or \"distribution\"");
    make_gaussian(family, problem.options);
    if (const Node* model = template_node(problem, family)) {
      family.start = model->distribution;
      family.gaussian_start = FamilyProblem::GaussianStart::guess;
    }
    return family;
  }
  family.given_prior = prior_by_state(variable, asked);

  std::optional<DistributionKind> kind = asked.distribution;
  if (!kind && family.family.size() > 1) kind = problem.options.distribution;
  if (kind) family.kind = fitting_kind(*kind, variable, asked.distribution.has_value());

  const Node* model = template_node(problem, family);
  const bool was_sparse = model && std::holds_alternative<SparseTable>(model->distribution);
  if (!kind && (was_sparse ? has_automatic_prior(family, problem.options) ||
                                 family.shape.cells() > max_table_cells
                           : !model && takes_sparse_table(family, problem.options))) {
    family.kind = DistributionKind::sparse;
  }
  if (family.is_sparse()) {
    require_sparse_table_fits(family, problem.options);
    return family;
  }
  if (was_sparse && !kind) {
    family.start = expand(model->distribution, family.shape);
  } else if (model && (!kind || (kind == DistributionKind::table &&
                                 std::holds_alternative<Table>(model->distribution)))) {
    family.start = model->distribution;
    family.is_fixed = layout_of(model->distribution, family.shape).cells == 0;
  }
  if (problem.options.prior == Prior::template_network && !family.start) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("the template gives no prior for {}", quote(variable.name)),
                "With prior \"template\", every variable keeps the template's states, parents and "
                "kind of distribution.");
  }
  if (family.is_table()) require_table_fits(variable, family.shape);
  return family;
}

/// Per node, how likely each CPT row is to be used under the template. That is its expected count
/// in one row of nothing but NULLs.
std::vector<std::vector<double>> template_usage(const FitProblem& problem, Context& context) {
  std::vector<int> states;
  std::vector<FamilyEstimate> families;
  for (const FamilyProblem& family : problem.families) {
    states.push_back(family.shape.states);
    const std::size_t cells = family.is_fixed ? 0 : cells_of(*family.start).size();
    families.push_back({*family.start, std::vector<double>(cells)});
  }
  // The row is this heavy so that it gets many draws where expected counts are out of reach.
  constexpr double draws = 10'000;
  Dataset blank = make_dataset(states, 1, true, context);
  blank.weights[0] = draws;
  TrainingRows rows(problem, count_rows(problem, blank, context), context);
  NetworkEstimate estimate(problem, std::move(families), context);
  const FitPoint point =
      rows.evaluate(estimate, estimate.parameters(),
                    rows.allows_expectation() ? Completion::expected : Completion::drawn);
  std::vector<std::vector<double>> usage;
  for (VariableId node = 0; node < estimate.size(); ++node) {
    usage.push_back(cpt_row_sums(estimate.part(node, point.counts), estimate.states(node)));
    for (double& share : usage.back()) share /= draws;
  }
  return usage;
}

/// Makes the template a prior: a cell's pseudo-count is its expected count in `prior_strength` rows
/// drawn from the template, as in BDe (Heckerman, Geiger and Chickering, 1995).
void add_template_prior(FitProblem& problem, Context& context) {
  // A CPT row that the template never uses still keeps the template's values until data arrives.
  constexpr double least_usage = 1e-9;
  const std::vector<std::vector<double>> usage = template_usage(problem, context);
  for (std::size_t node = 0; node < usage.size(); ++node) {
    FamilyProblem& family = problem.families[node];
    if (family.is_fixed || !family.given_prior.empty()) continue;
    family.given_prior = cells_of(*family.start);
    for (std::size_t cell = 0; cell < family.given_prior.size(); ++cell) {
      family.given_prior[cell] *=
          problem.options.prior_strength.value_or(default_template_strength) *
          std::max(usage[node][cell / family.shape.states], least_usage);
    }
  }
}

}  // namespace

void make_gaussian(FamilyProblem& family, const ParameterOptions& options) {
  require_missing_method(family.child(), options.missing);
  const std::size_t size = std::ranges::count_if(family.family, &Variable::is_continuous);
  if (family.shape.configurations() * Moments::cells_per_group(size) > max_table_cells) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("the regression of {} has too many parents, or combinations of them",
                            quote(family.child().name)),
                "Give it fewer parents.");
  }
  family.start =
      LinearGaussian::flat(static_cast<std::size_t>(family.shape.configurations()), size - 1, 0, 1);
  family.is_fixed = true;
}

bool has_automatic_prior(const FamilyProblem& family, const ParameterOptions& options) {
  return options.prior == Prior::back_off && family.given_prior.empty();
}

bool takes_sparse_table(const FamilyProblem& family, const ParameterOptions& options) {
  return has_automatic_prior(family, options) && suits_sparse_table(family.shape);
}

bool FamilyProblem::is_dense() const {
  if (is_sparse()) return false;
  return shape.cells() <= max_expanded_cells || is_table() || child().is_continuous() ||
         (start && std::holds_alternative<Table>(*start));
}

FitProblem make_problem(std::span<const Variable> variables, const Dag& dag,
                        const ParameterOptions& options, Context& context) {
  validate(options);
  FitProblem problem{variables, dag, options};
  if (options.template_network) {
    problem.memory = context.reserve(2.0 * static_cast<double>(options.template_network->bytes()),
                                     "the template");
  }
  for (VariableId node = 0; node < dag.size(); ++node) {
    context.poll();
    problem.families.push_back(make_family_problem(problem, node));
  }
  if (options.prior == Prior::template_network) add_template_prior(problem, context);
  return problem;
}

std::optional<Gate> gate_of(DistributionKind kind) {
  for (const auto& gate : gates) {
    if (gate.name == name_of(kind, distribution_kinds)) return gate.value;
  }
  return std::nullopt;
}

}  // namespace bayes
