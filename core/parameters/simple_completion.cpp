#include "parameters/simple_completion.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "base/error.hpp"
#include "data/counting.hpp"

namespace bayes {
namespace {

template <class Visit>
void for_each_complete_row(const Dataset& data, std::span<const VariableId> variables,
                           Context& context, Visit visit) {
  for (std::size_t row = 0; row < data.rows; ++row) {
    context.poll();
    const auto is_null = [&](VariableId id) { return data.columns[id].at(row) == unobserved; };
    if (std::ranges::none_of(variables, is_null)) visit(row);
  }
}

}  // namespace

Dataset drop_incomplete_rows(const Dataset& data, Context& context) {
  const Reservation memory = context.reserve(
      2.0 * sizeof(std::uint32_t) * static_cast<double>(data.rows), "the complete rows");
  std::vector<VariableId> all(data.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<std::uint32_t> kept;
  for_each_complete_row(data, all, context,
                        [&](std::size_t row) { kept.push_back(static_cast<std::uint32_t>(row)); });
  if (kept.empty()) {
    throw Error(ErrorKind::unusable_data, "every row has a NULL, so drop_rows leaves none",
                "Use missing => 'em', which learns from incomplete rows.");
  }
  return select_rows(data, kept, context);
}

Dataset fill_with_modes(const Dataset& data, std::span<const Variable> variables,
                        Context& context) {
  Dataset filled = make_dataset(data.state_counts(), data.rows, !data.weights.empty(), context);
  filled.weights = data.weights;
  for (VariableId id = 0; id < data.size(); ++id) {
    const std::vector<double> counts = count_table(data, {&id, 1}, context);
    const auto mode = std::ranges::max_element(counts);
    if (*mode == 0) {
      throw Error(ErrorKind::unusable_data,
                  fmt::format("{} has no values, and so no mode", quote(variables[id].name)),
                  "Use missing => 'em', which learns hidden variables.");
    }
    filled.columns[id] = data.columns[id];
    filled.columns[id].edit([&]<class Code>(std::span<Code> codes) {
      std::ranges::replace(codes, static_cast<Code>(data.states(id)),
                           static_cast<Code>(mode - counts.begin()));
    });
  }
  return filled;
}

double complete_weight(const Dataset& data, std::span<const VariableId> variables,
                       Context& context) {
  double weight = 0;
  for_each_complete_row(data, variables, context,
                        [&](std::size_t row) { weight += data.weight(row); });
  return weight;
}

}  // namespace bayes
