#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "score/parent_set.hpp"
#include "structure/search.hpp"

namespace bayes {

/// What one family gains by each change of a single parent.
struct GainTable {
  ParentSet parents;
  double score = 0;
  /// Per variable: the gain of removing it if it is a parent, else of adding it. Minus infinity
  /// where that is not admitted.
  std::vector<double> gains{};
  /// The few best additions, best first.
  std::vector<VariableId> leaders{};
};

/// Makes gain tables in parallel, and keeps recent ones for searches that come back to a family.
class GainTables {
 public:
  using Pointer = std::shared_ptr<const GainTable>;

  GainTables(const SearchProblem& problem, Context& context);

  /// Sets `tables[child]` for each of `children`.
  void fetch(const Dag& dag, std::span<const VariableId> children, std::span<Pointer> tables);

 private:
  struct Job {
    VariableId child;
    GainTable* table;
  };

  void fill(std::span<const Job> jobs);
  /// Scores one of `parts` equal parts of the family's changes.
  void fill_part(const Job& job, std::size_t part, std::size_t parts);

  const SearchProblem& problem_;
  Context& context_;
  std::size_t capacity_;
  Reservation memory_;
  std::map<std::pair<VariableId, ParentSet>, Pointer> kept_;
};

}  // namespace bayes
