#include "conditional/sparse_table.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/sort.hpp"

namespace bayes {

std::optional<std::size_t> find_cpt_row(const SparseTable& table, std::uint64_t configuration) {
  const std::vector<std::uint64_t>& listed = table.configurations;
  // With one parent, nearly every configuration is listed.
  if (configuration < listed.size() && listed[configuration] == configuration) return configuration;
  const auto found = std::ranges::lower_bound(listed, configuration);
  if (found == listed.end() || *found != configuration) return std::nullopt;
  return found - listed.begin();
}

double sparse_probability(const SparseTable& table, std::uint64_t configuration, State state) {
  return cpt_row_probability(table, find_cpt_row(table, configuration), state);
}

void SparseTable::validate(const DistributionCheck& check) const {
  const auto ascends = [](const auto& items) {
    return std::ranges::adjacent_find(items, std::greater_equal()) == items.end();
  };
  const FamilyShape& shape = check.shape;
  const std::size_t listed = configurations.size();
  check.require(shape.configurations() <= max_sparse_configurations,
                "has too many combinations of parents for a sparse table");
  check.require(spare.size() == listed && starts.size() == listed + 1 && starts.front() == 0 &&
                    starts.back() == states.size() && own.size() == states.size() &&
                    std::ranges::is_sorted(starts),
                "has rows that do not fit its cells");
  check.require(
      ascends(configurations) &&
          (listed == 0 || static_cast<double>(configurations.back()) < shape.configurations()),
      "lists combinations of its parents that are unknown or out of order");
  check.require_cpt_rows(fallback, 1);
  for (std::size_t index = 0; index < listed; ++index) {
    const std::size_t count = starts[index + 1] - starts[index];
    const auto own_states = std::span(states).subspan(starts[index], count);
    check.require(ascends(own_states) &&
                      (count == 0 || (own_states[0] >= 0 && own_states.back() < shape.states)),
                  "lists states that are unknown or out of order");
    check.require_cpt_row(std::span(own).subspan(starts[index], count), spare[index], index);
  }
}

void SparseTable::write_cpt_row(const FamilyShape& shape, ParentStates parents,
                                std::span<double> cpt_row) const {
  const std::optional<std::size_t> listed = find_cpt_row(*this, shape.configuration_of(parents));
  const double left = listed ? spare[*listed] : 1;
  std::ranges::transform(fallback, cpt_row.begin(), [&](double share) { return left * share; });
  if (!listed) return;
  for (std::size_t cell = starts[*listed]; cell < starts[*listed + 1]; ++cell) {
    cpt_row[states[cell]] += own[cell];
  }
}

double SparseTable::least_probability() const {
  return (spare.empty() ? 1 : std::ranges::min(spare)) * std::ranges::min(fallback);
}

double SparseTable::free_parameters(const FamilyShape& shape) const {
  const double per_cpt_row = shape.states - 1;
  return std::min(static_cast<double>(own.size()) + per_cpt_row,
                  shape.configurations() * per_cpt_row);
}

ParameterLayout SparseTable::layout(const FamilyShape& /*shape*/) const {
  return {own.size(), configurations.size()};
}

// It is estimated once, outside EM, and so offers no parameters.

std::vector<std::vector<double>*> SparseTable::parameter_blocks() {
  return {};
}

std::optional<std::size_t> SparseTable::stored_cpt_row(const FamilyShape& /*shape*/,
                                                       ParentStates /*parents*/) const {
  return std::nullopt;
}

void SparseTable::for_each_stored_cpt_row(const FamilyShape& /*shape*/, Context& /*context*/,
                                          const CptRowVisitor& /*visit*/) const {}

ParameterOrder SparseTable::reorder_states(StateReordering& reordering) {
  const FamilyShape shape = reordering.shape();
  std::vector<std::vector<State>> new_states;
  for (const auto* order : reordering.parents) new_states.push_back(inverse_order(*order));
  std::vector<State> given(new_states.size());
  for (std::uint64_t& configuration : configurations) {
    reordering.context.poll();
    shape.states_of(configuration, given);
    for (std::size_t at = 0; at < given.size(); ++at) given[at] = new_states[at][given[at]];
    configuration = shape.configuration_of(given);
  }
  states = gathered(inverse_order(reordering.child), states);
  fallback = gathered(fallback, reordering.child);
  reordering.memory =
      reordering.context.reserve(static_cast<double>(heap_bytes(*this)), "reordering states");
  return sort_cells(*this, reordering.context);
}

ParameterOrder sort_cells(SparseTable& table, Context& context) {
  const Reservation memory =
      context.reserve(2 * static_cast<double>(heap_bytes(table)), "sorting a sparse table");
  std::vector<std::size_t> cpt_rows = unchanged_order<std::size_t>(table.configurations.size());
  std::vector<std::size_t> all_cells;
  cancellable_sort(
      cpt_rows,
      [&](std::size_t one, std::size_t other) {
        return table.configurations[one] < table.configurations[other];
      },
      context);
  SparseTable sorted{.fallback = std::move(table.fallback)};
  all_cells.reserve(table.states.size());
  sorted.states.reserve(table.states.size());
  sorted.own.reserve(table.states.size());
  for (const std::size_t row : cpt_rows) {
    context.poll();
    all_cells.resize(sorted.states.size() + table.starts[row + 1] - table.starts[row]);
    const std::span<std::size_t> cells = std::span(all_cells).subspan(sorted.states.size());
    std::iota(cells.begin(), cells.end(), table.starts[row]);
    std::ranges::sort(cells, {}, [&](std::size_t cell) { return table.states[cell]; });
    for (const std::size_t cell : cells) {
      sorted.states.push_back(table.states[cell]);
      sorted.own.push_back(table.own[cell]);
    }
    sorted.configurations.push_back(table.configurations[row]);
    sorted.starts.push_back(static_cast<std::uint32_t>(sorted.states.size()));
    sorted.spare.push_back(table.spare[row]);
  }
  table = std::move(sorted);
  return {std::move(cpt_rows), std::move(all_cells)};
}

}  // namespace bayes
