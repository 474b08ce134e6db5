#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/context.hpp"
#include "base/members.hpp"
#include "conditional/family_shape.hpp"
#include "conditional/state_reordering.hpp"

// What every kind of conditional distribution offers. `DiscreteKind` is the list of operations.

namespace bayes {

/// One state of each parent.
using ParentStates = std::span<const State>;

/// How many probabilities estimation sets, and in how many CPT rows. A node's `Statistics` have
/// as many counts and concentrations.
struct ParameterLayout {
  std::size_t cells = 0;
  std::size_t cpt_rows = 0;
};

/// One CPT row that a distribution stores, and where it applies.
struct StoredCptRow {
  struct Condition {
    /// A position among the parents.
    std::size_t parent;
    State state;
  };

  /// Its position in the parameter blocks.
  std::size_t index;
  /// What `bn.sensitivity` calls it, such as "table" or "leak".
  std::string_view role;
  std::span<const Condition> given;
};

using CptRowVisitor = std::function<void(const StoredCptRow&)>;

/// Throws `malformed_input`, naming the variable, where a distribution breaks a contract.
struct DistributionCheck {
  const FamilyShape& shape;
  std::string_view name;

  void require(bool holds, std::string_view fault) const;
  /// That `cells` and `spare` are not negative and sum to 1.
  void require_cpt_row(std::span<const double> cells, double spare, std::size_t index) const;
  /// That `cells` are just `count` such rows.
  void require_cpt_rows(std::span<const double> cells, double count) const;
};

template <class Kind>
concept DiscreteKind = Record<Kind> && std::equality_comparable<Kind> &&
    requires(const Kind& kind, Kind& changing, const FamilyShape& shape, ParentStates parents,
             std::span<double> cpt_row, const DistributionCheck& check, Context& context,
             const CptRowVisitor& visit, StateReordering& reordering) {
  // Its key in JSON.
  { Kind::name } -> std::convertible_to<std::string_view>;
  kind.validate(check);
  // P(child | parents). Inference, sampling and export need nothing more.
  kind.write_cpt_row(shape, parents, cpt_row);
  // Near 0 where Gibbs sampling may get stuck.
  { kind.least_probability() } -> std::same_as<double>;

  { kind.free_parameters(shape) } -> std::same_as<double>;
  { kind.layout(shape) } -> std::same_as<ParameterLayout>;
  // The lists that hold the CPT rows which EM sets, in order.
  { changing.parameter_blocks() } -> std::same_as<std::vector<std::vector<double>*>>;
  // Which of those rows is P(child | parents), if one is. The kind is then fitted by counting.
  { kind.stored_cpt_row(shape, parents) } -> std::same_as<std::optional<std::size_t>>;
  kind.for_each_stored_cpt_row(shape, context, visit);

  { changing.reorder_states(reordering) } -> std::same_as<ParameterOrder>;
};

}  // namespace bayes
