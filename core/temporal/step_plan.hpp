#pragma once

#include <string>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/error.hpp"
#include "temporal/steps.hpp"

// The work of one step of exact inference, planned from which values are known, whatever they are.
//
// A step takes a message about the unknown values that still have children to come, and passes on
// the next: the interface algorithm (Murphy, 2002). The message has a table over the discrete ones,
// and then the means and covariances of the continuous ones. The table takes in one family after
// another, and each variable is summed out as soon as nothing needs it (Zweig's frontier, 1996).
//
// Continuous families are grouped by their unknown discrete parents, the "switches". A group is a
// Kalman filter's step (kalman_step.hpp) for each case of its switches, and gives the table a
// factor of densities. Only the group without switches may read or write the message. Any other
// would make the message a mixture that grows with each step, so that is refused.
//
// k columns with NULLs could need 2^k plans. So where a NULL only makes its families drop out, as
// among the children of a hidden variable, the value is "optional": the plan takes it for known,
// and a step that lacks it skips those families.

namespace bayes {

/// The known members of a family, which say where its part of a table begins.
struct KnownMembers {
  /// Pairs of an offset among the `StepValues` and a stride.
  std::vector<std::pair<std::ptrdiff_t, std::size_t>> terms{};
  /// The offsets of the optional ones, discrete or continuous.
  std::vector<std::ptrdiff_t> optional{};

  bool lack_a_value(StepValues values) const {
    for (const std::ptrdiff_t offset : optional) {
      if (values.states[offset] < 0) return true;
    }
    return false;
  }
  std::size_t first_cell(StepValues values) const {
    std::size_t cell = 0;
    for (const auto& [offset, stride] : terms) cell += values.states[offset] * stride;
    return cell;
  }
};

struct KnownFamily {
  VariableId node;
  KnownMembers known{};
};

/// A continuous family.
struct Equation {
  static constexpr int is_known = -1;

  struct Number {
    std::ptrdiff_t offset;
    /// Among the group's unknowns.
    int position;
  };

  VariableId node;
  /// Its configuration is the sum of these two.
  KnownMembers known{};
  std::vector<std::uint32_t> by_case{};
  /// The parents, and then the child.
  std::vector<Number> numbers{};
};

struct GaussianGroup {
  std::size_t cases = 1;
  /// The families whose numbers are all known, and the others with parents first.
  std::vector<Equation> observed{};
  std::vector<Equation> equations{};
  /// The first `incoming` unknowns are the message's.
  int unknowns = 0;
  int incoming = 0;
  std::vector<int> outgoing{};
  /// Pairs of a place among the answers and an unknown.
  std::vector<std::pair<std::size_t, int>> readouts{};
  /// Its factor's place in the workspace.
  std::size_t weights = 0;
};

/// next table = sum over `summed` of  table * factor
struct FrontierMove {
  enum class Factor : std::uint8_t { family, optional_family, group, one };

  /// Into the table before, and into the factor.
  struct Offsets {
    std::uint32_t table;
    std::uint32_t factor;
  };

  Factor factor;
  /// A node, or a position among the groups.
  int source;
  KnownMembers known{};
  /// A cell's offsets are the sum of one from each. The first two give the cell of the next table.
  std::vector<Offsets> outer{};
  std::vector<Offsets> inner{};
  std::vector<Offsets> summed{};
  /// The next table's place in the workspace.
  std::size_t result = 0;

  std::size_t cells() const { return outer.size() * inner.size(); }
};

/// Where a wanted discrete variable is last seen.
struct StateReadout {
  /// Its position among the wanted ones, and its place among the answers.
  std::size_t wanted;
  std::size_t answer;
  std::size_t move;
  std::size_t stride;
  int states;
};

struct StepPlan {
  std::vector<KnownFamily> known_families{};
  /// The first has no switches.
  std::vector<GaussianGroup> groups{};
  std::vector<FrontierMove> moves{};
  std::vector<StateReadout> readouts{};
  /// The factor of a family that is skipped, and its logarithms.
  std::vector<double> ones{};
  std::vector<double> zeros{};
  std::size_t incoming_cells = 1;
  std::size_t outgoing_cells = 1;
  /// Its first place is for the inverse of the step's total.
  std::size_t workspace = 1;
  double operations = 0;

  static std::size_t numbers_for(std::size_t unknowns) { return unknowns * (1 + unknowns); }
  std::size_t incoming_size() const { return incoming_cells + numbers_for(groups[0].incoming); }
  std::size_t outgoing_size() const {
    return outgoing_cells + numbers_for(groups[0].outgoing.size());
  }
};

/// The variables that a call asks about. Their posteriors at one step lie side by side, as its
/// "answers": the probability of each state, or for a continuous one the four numbers below.
struct Wanted {
  enum Summary : std::uint8_t { mean, deviation, lower, upper, summaries };
  static constexpr double interval_levels[] = {0.05, 0.95};

  Wanted() = default;
  Wanted(const Slices& slices, std::vector<VariableId> ids, bool intervals);

  std::size_t size() const { return places.back(); }
  /// Writes the answers of those that the step has observed.
  void write_known(const Slices& slices, StepValues values, double* answers) const;

  std::vector<VariableId> variables;
  /// Where each one's answers begin, and where the last end.
  std::vector<std::size_t> places{0};
  bool has_intervals = false;
};

/// Why a step has no exact plan.
class OutOfReach : public Error {
 public:
  using Error::Error;
};

/// Plans the steps of some families that share no unknown value with any others, and keeps the
/// plans. For one thread; a plan may be read by any.
class StepPlanner {
 public:
  struct Limits {
    /// Of one move.
    double most_cells = 1 << 24;
    /// Per variable, whether its unobserved values are inferred, or else `left_out`.
    std::vector<bool> infers{};
  };

  /// `members` are in the order of the slices. Only the `uncertain` variables are ever unobserved.
  StepPlanner(const Slices& slices, std::vector<VariableId> members,
              const std::vector<bool>& uncertain, const Wanted& wanted, Limits limits,
              Context& context);

  /// `step` counts within the series. Throws `OutOfReach`.
  const StepPlan& plan_at(StepValues values, std::size_t step, Context& context);
  const std::vector<VariableId>& members() const { return members_; }
  std::size_t plan_count() const { return plans_.size(); }
  std::size_t bytes() const { return memory_.bytes(); }
  /// Destroys the plans that it has given.
  void forget_plans();

 private:
  friend class StepPlanBuilder;

  void find_optional(const std::vector<bool>& uncertain);

  const Slices* slices_;
  std::vector<VariableId> members_;
  const Wanted* wanted_;
  Limits limits_;
  /// By variable.
  std::vector<bool> is_optional_;
  /// The others that a step reads and that may be unobserved, ascending.
  std::vector<Slot> watched_;
  std::string key_;
  std::string last_key_;
  const StepPlan* last_ = nullptr;
  Reservation memory_;
  boost::unordered_flat_map<std::string, std::unique_ptr<StepPlan>> plans_;
};

/// One planner for each set of families that are joined by uncertain variables.
std::vector<StepPlanner> plan_chains(const Slices& slices, const std::vector<bool>& uncertain,
                                     const Wanted& wanted, const StepPlanner::Limits& limits,
                                     Context& context);

}  // namespace bayes
