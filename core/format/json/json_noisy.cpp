// Reads noisy distributions from JSON.

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "format/json/json.hpp"

namespace bayes {
namespace {

constexpr std::pair<std::string_view, std::string_view> presence_words[] = {
    {"no", "yes"}, {"false", "true"}, {"absent", "present"},    {"0", "1"},
    {"f", "t"},    {"n", "y"},        {"negative", "positive"}, {"off", "on"}};

/// The state that means "present", if the labels of a two-state variable say which.
std::optional<State> present_state(const Variable& variable) {
  if (variable.size() != 2) return std::nullopt;
  for (const auto& [absent, present] : presence_words) {
    for (const State state : {0, 1}) {
      if (equal_ignoring_case(variable.domain.states[state], present) &&
          equal_ignoring_case(variable.domain.states[1 - state], absent)) {
        return state;
      }
    }
  }
  return std::nullopt;
}

class NoisyReader {
 public:
  NoisyReader(Gate gate, VariableId id, NetworkBuilder& builder)
      : id_(id), width_(builder.shape(id).states), builder_(builder), noisy_{.gate = gate} {}

  Noisy read(Json object) && {
    object.allow_keys({"order", "effects", "leak"});
    noisy_.dominance = read_order(object);
    if (lowest_dominates(noisy_.gate))
      std::reverse(noisy_.dominance.begin(), noisy_.dominance.end());

    const std::vector<VariableId>& parents = builder_.parents(id_);
    noisy_.effects.resize(parents.size());
    for (const Json effect : object.at("effects").members()) read_effect(effect);
    for (std::size_t position = 0; position < parents.size(); ++position) {
      if (!noisy_.effects[position].empty()) continue;
      builder_.fail(id_, object.where(),
                    fmt::format("its effects lack the parent {}",
                                quote(builder_.variable(parents[position]).name)));
    }
    noisy_.leak = neutral_cpt_rows(1, object.where());
    if (const auto leak = object.find("leak")) read_proposal(*leak, "the leak", noisy_.leak.data());
    return std::move(noisy_);
  }

 private:
  /// The states from low to high.
  std::vector<State> read_order(Json object) {
    const bool is_binary_gate = noisy_.gate == Gate::noisy_or || noisy_.gate == Gate::noisy_and;
    if (is_binary_gate && width_ != 2) {
      builder_.fail(id_, object.where(),
                    fmt::format("{} needs two states, not {}", object.key(), width_),
                    "Use noisy_max or noisy_min.");
    }
    std::vector<State> all(width_);
    std::iota(all.begin(), all.end(), 0);
    if (const auto list = object.find("order")) {
      std::vector<State> order;
      for (const Json state : list->items()) {
        order.push_back(builder_.require_state(id_, state.label(), state.where()));
      }
      std::vector<State> sorted = order;
      std::sort(sorted.begin(), sorted.end());
      if (sorted != all) builder_.fail(id_, list->where(), "\"order\" must list each state once");
      return order;
    }
    if (const auto present = present_state(builder_.variable(id_))) return {1 - *present, *present};
    if (is_binary_gate) {
      builder_.fail(id_, object.where(), "its states do not say which one means present",
                    "Add \"order\", with the absent state and then the present one.");
    }
    return all;
  }

  std::vector<double> neutral_cpt_rows(int cpt_rows, Offset where) {
    std::vector<double> cells(builder_.claim_cells(id_, 1.0 * cpt_rows * width_, where));
    for (std::size_t at = noisy_.dominance.front(); at < cells.size(); at += width_) cells[at] = 1;
    return cells;
  }

  /// A CPT row, or for two states just the probability of the dominant one.
  void read_proposal(Json value, const std::string& what, double* cells) {
    std::vector<double> cpt_row;
    if (value.is(JsonKind::number)) {
      if (width_ != 2 || value.number() < 0 || value.number() > 1) {
        builder_.fail(
            id_, value.where(),
            width_ == 2 ? fmt::format("{} is {}, which is not a probability", what, value.number())
                        : fmt::format("{} needs a probability for each state", what));
      }
      cpt_row.assign(2, 1 - value.number());
      cpt_row[noisy_.dominance.back()] = value.number();
    } else {
      read_json_cpt_row(
          value, id_, builder_, [&] { return what; }, cpt_row);
    }
    std::copy(cpt_row.begin(), cpt_row.end(), cells);
  }

  /// A present cause acts under OR and MAX, and an absent condition under AND and MIN.
  State acting_state(const Variable& parent, Offset where) const {
    const std::optional<State> present = present_state(parent);
    if (!present) {
      builder_.fail(id_, where,
                    fmt::format("the states of {} do not say which one acts", quote(parent.name)),
                    "Give the effect as an object from that parent's states to probabilities.");
    }
    return lowest_dominates(noisy_.gate) ? 1 - *present : *present;
  }

  void read_effect(Json effect) {
    const int position = builder_.require_parent(id_, effect.key(), effect.where());
    const VariableId parent_id = builder_.parents(id_)[position];
    const Variable& parent = builder_.variable(parent_id);
    std::vector<double>& cells = noisy_.effects[position];
    const std::string what = "the effect of " + quote(parent.name);
    if (!cells.empty()) builder_.fail(id_, effect.where(), what + " is given twice");
    cells = neutral_cpt_rows(parent.size(), effect.where());
    if (!effect.is(JsonKind::object)) {
      const std::size_t state = acting_state(parent, effect.where());
      return read_proposal(effect, what, &cells[state * width_]);
    }
    std::vector<bool> given(parent.size());
    for (const Json proposal : effect.members()) {
      const std::size_t state = builder_.require_state(parent_id, proposal.key(), proposal.where());
      const std::string described = fmt::format("{} = {}", what, quote(proposal.key()));
      if (given[state]) builder_.fail(id_, proposal.where(), described + " is given twice");
      given[state] = true;
      read_proposal(proposal, described, &cells[state * width_]);
    }
  }

  VariableId id_;
  int width_;
  NetworkBuilder& builder_;
  Noisy noisy_;
};

}  // namespace

Noisy read_json_noisy(Json noisy, Gate gate, VariableId id, NetworkBuilder& builder) {
  return NoisyReader(gate, id, builder).read(noisy);
}

}  // namespace bayes
