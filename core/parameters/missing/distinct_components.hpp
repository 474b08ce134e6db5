#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/context.hpp"
#include "base/lists.hpp"
#include "data/dataset.hpp"
#include "graph/dag.hpp"

namespace bayes {

/// The NULLs of a row fall apart into components that share no family, and a component's posterior
/// depends only on the observed states around it. So the same component recurs in rows that differ
/// elsewhere, and is kept here once, in an order that does not depend on the order of the rows.
class DistinctComponents {
 public:
  /// The graph must outlive it.
  DistinctComponents(const Dag& dag, std::size_t most_bytes, Context& context);
  ~DistinctComponents();

  /// Where the components would take over `most_bytes`, a sample of them stays.
  void add(const Dataset& data);
  /// Must be called after the last rows, and before the components are read.
  void finish();

  /// The weight that a light component of a sample stands for; 0 when all components are here.
  double sampling_unit() const { return sampling_unit_; }
  std::size_t size() const { return components_.size(); }
  double weight(std::size_t component) const { return components_[component].weight; }
  /// A hash of the component's content.
  std::uint64_t digest(std::size_t component) const { return components_[component].digest; }
  std::span<const VariableId> missing(std::size_t component) const {
    return missing_[components_[component].pattern];
  }
  /// The nodes whose families hold a missing variable.
  std::span<const VariableId> families(std::size_t component) const {
    return families_[components_[component].pattern];
  }
  /// Sets the members of the component's families in `row`.
  void write(std::size_t component, std::span<State> row) const;

 private:
  class Collector;

  void thin();

  struct Component {
    /// Its pattern, which is the set of variables that are missing.
    int pattern = 0;
    /// Where the states of the pattern's border begin in `states_`.
    std::size_t first_state = 0;
    double weight = 0;
    std::uint64_t digest = 0;
  };

  const Dag& dag_;
  std::size_t most_bytes_;
  Context& context_;
  std::unique_ptr<Collector> collector_;
  double sampling_unit_ = 0;
  /// By pattern. The border is the observed members of its families.
  Lists<VariableId> missing_;
  Lists<VariableId> families_;
  Lists<VariableId> borders_;
  std::vector<Component> components_;
  std::vector<std::uint16_t> states_;
  Reservation memory_;
};

}  // namespace bayes
