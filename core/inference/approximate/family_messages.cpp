#include "inference/approximate/family_messages.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>

#include "conditional/decision_paths.hpp"
#include "inference/approximate/noisy_ranks.hpp"

namespace bayes {
namespace {

using Numbers = std::span<WideNumber>;
using Splits = std::span<const DecisionGraph::Split>;

/// One pass through one family. Every output starts at 0.
class FamilyPass {
 public:
  FamilyPass(const FamilyShape& shape, const FamilyMessages& messages, Splits splits,
             Numbers scratch, Context& context)
      : shape_(shape), messages_(messages), splits_(splits), scratch_(scratch), context_(context) {
    for (const int states : shape.parent_states) starts_.push_back(starts_.back() + states);
  }

  void operator()(const Table& table) {
    through_configurations([&](std::size_t configuration, WideNumber reach) {
      return through_cpt_row(&table.probabilities[configuration * shape_.states], reach);
    });
  }

  void operator()(const Deterministic& function) {
    through_configurations([&](std::size_t configuration, WideNumber reach) {
      messages_.pi[function.outcomes[configuration]] += reach;
      return messages_.lambda[function.outcomes[configuration]];
    });
  }

  void operator()(const DiscreteKind auto& any) {
    std::vector<State> parents(shape_.parent_states.size());
    std::vector<double> cpt_row(shape_.states);
    through_configurations([&](std::size_t configuration, WideNumber reach) {
      shape_.states_of(configuration, parents);
      any.write_cpt_row(shape_, parents, cpt_row);
      return through_cpt_row(cpt_row.data(), reach);
    });
  }

  /// The fallback is passed once, with the spare probability of all configurations.
  void operator()(const SparseTable& table) {
    const WideNumber fallback_value = through_cpt_row(table.fallback.data(), 0);
    WideNumber fallback_reach;
    std::size_t next_cpt_row = 0;
    through_configurations([&](std::size_t configuration, WideNumber reach) {
      context_.poll();
      if (next_cpt_row == table.spare.size() ||
          table.configurations[next_cpt_row] != configuration) {
        fallback_reach += reach;
        return fallback_value;
      }
      const std::size_t cpt_row = next_cpt_row++;
      fallback_reach += reach * table.spare[cpt_row];
      WideNumber value = fallback_value * table.spare[cpt_row];
      for (std::size_t cell = table.starts[cpt_row]; cell < table.starts[cpt_row + 1]; ++cell) {
        messages_.pi[table.states[cell]] += reach * table.own[cell];
        value += messages_.lambda[table.states[cell]] * table.own[cell];
      }
      return value;
    });
    through_cpt_row(table.fallback.data(), fallback_reach);
  }

  void operator()(const DecisionGraph& graph) {
    // Leaves lie before the splits in these arrays, so that a branch is an offset from the root.
    const std::size_t leaves = graph.leaves.size() / shape_.states;
    const Numbers reach = take(leaves + splits_.size());
    const Numbers value = take(reach.size());
    spread_reach(reach, -1);
    for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
      const std::size_t slot = leaves + ~leaf;
      value[slot] = through_cpt_row(&graph.leaves[leaf * shape_.states], reach[slot]);
    }
    for (std::size_t index = splits_.size(); index-- > 0;) {
      const auto& [parent, branches] = splits_[index];
      for (std::size_t state = 0; state < branches.size(); ++state) {
        value[leaves + index] += from(parent)[state] * value[leaves + branches[state]];
      }
    }
    for (int parent = 0; parent < std::ssize(shape_.parent_states); ++parent) {
      answer_tested_parent(parent, reach, value);
    }
  }

  void operator()(const Noisy& gate) {
    const std::size_t parents = gate.effects.size();
    const std::size_t ranks = shape_.states;
    const Numbers proposals = take(parents * ranks);
    const Numbers winners = take((parents + 1) * ranks);
    const auto at = [&](Numbers lists, std::size_t list) {
      return lists.subspan(list * ranks, ranks);
    };
    copy_ranks(gate.ranked_leak(), at(winners, 0));
    for (std::size_t parent = 0; parent < parents; ++parent) {
      for_each_effect(gate, parent, [&](State state, std::size_t rank, double effect) {
        at(proposals, parent)[rank] += from(parent)[state] * effect;
      });
      copy_ranks(at(winners, parent), at(winners, parent + 1));
      admit_proposal(at(proposals, parent), at(winners, parent + 1), ranks);
    }

    Numbers after = take(ranks);
    Numbers before = take(ranks);
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      messages_.pi[gate.dominance[rank]] = at(winners, parents)[rank];
      after[rank] = messages_.lambda[gate.dominance[rank]];
    }
    for (std::size_t parent = parents; parent-- > 0;) {
      average_over_proposal(at(winners, parent), after, before);
      for_each_effect(gate, parent, [&](State state, std::size_t rank, double effect) {
        to(parent)[state] += before[rank] * effect;
      });
      average_over_proposal(at(proposals, parent), after, before);
      std::swap(before, after);
    }
  }

 private:
  std::span<const WideNumber> from(std::size_t parent) const {
    return messages_.from_parents.subspan(starts_[parent], shape_.parent_states[parent]);
  }
  Numbers to(std::size_t parent) const {
    return messages_.to_parents.subspan(starts_[parent], shape_.parent_states[parent]);
  }

  /// Zeroed scratch space.
  Numbers take(std::size_t size) {
    const Numbers taken = scratch_.first(size);
    scratch_ = scratch_.subspan(size);
    std::ranges::fill(taken, 0);
    return taken;
  }

  /// Adds a CPT row to pi with the weight `reach`, and returns its mean of lambda.
  WideNumber through_cpt_row(const double* cpt_row, WideNumber reach) {
    context_.poll();
    WideNumber value;
    for (State state = 0; state < shape_.states; ++state) {
      if (cpt_row[state] == 0) continue;
      const WideNumber probability = cpt_row[state];
      messages_.pi[state] += reach * probability;
      value += messages_.lambda[state] * probability;
    }
    return value;
  }

  /// Multiplies the parents' messages out one at a time, then sums the parents away in reverse.
  /// That serves all parents in a few operations per configuration.
  template <class ValueOf>
  void through_configurations(const ValueOf& value_of) {
    boost::container::small_vector<Numbers, 8> products{take(1)};
    products[0][0] = 1;
    for (std::size_t parent = 0; parent < shape_.parent_states.size(); ++parent) {
      products.push_back(take(products[parent].size() * from(parent).size()));
      auto next = products.back().begin();
      for (const WideNumber earlier : products[parent]) {
        context_.poll();
        for (const WideNumber support : from(parent)) *next++ = earlier * support;
      }
    }
    const Numbers values = products.back();
    for (std::size_t configuration = 0; configuration < values.size(); ++configuration)
      values[configuration] = value_of(configuration, values[configuration]);
    for (std::size_t parent = shape_.parent_states.size(); parent-- > 0;) {
      auto value = values.begin();
      for (std::size_t earlier = 0; earlier < products[parent].size(); ++earlier) {
        context_.poll();
        WideNumber mean;
        for (State state = 0; state < shape_.parent_states[parent]; ++state, ++value) {
          to(parent)[state] += products[parent][earlier] * *value;
          mean += from(parent)[state] * *value;
        }
        values[earlier] = mean;
      }
    }
  }

  /// The probability of reaching each leaf and split without passing a split on `stop_at`.
  void spread_reach(Numbers reach, int stop_at) {
    const std::size_t leaves = reach.size() - splits_.size();
    std::ranges::fill(reach, 0);
    reach[splits_.empty() ? leaves - 1 : leaves] = 1;
    for (std::size_t index = 0; index < splits_.size(); ++index) {
      context_.poll();
      const auto& [parent, branches] = splits_[index];
      if (parent == stop_at) continue;
      for (std::size_t state = 0; state < branches.size(); ++state) {
        reach[leaves + branches[state]] += reach[leaves + index] * from(parent)[state];
      }
    }
  }

  /// The message to one parent. A path either tests it once, or supports all of its states alike.
  void answer_tested_parent(int parent, Numbers reach, Numbers value) {
    const std::size_t leaves = reach.size() - splits_.size();
    spread_reach(reach, parent);
    WideNumber untested;
    for (std::size_t slot = 0; slot < leaves; ++slot) untested += reach[slot] * value[slot];
    std::ranges::fill(to(parent), untested);
    for (std::size_t index = 0; index < splits_.size(); ++index) {
      if (splits_[index].parent != parent) continue;
      for (std::size_t state = 0; state < to(parent).size(); ++state) {
        to(parent)[state] += reach[leaves + index] * value[leaves + splits_[index].branches[state]];
      }
    }
  }

  template <class Each>
  void for_each_effect(const Noisy& gate, std::size_t parent, const Each& each) {
    for (State state = 0; state < shape_.parent_states[parent]; ++state) {
      context_.poll();
      const ByRank effect = gate.ranked_effect(parent, state);
      for (int rank = 0; rank < shape_.states; ++rank) each(state, rank, effect[rank]);
    }
  }

  const FamilyShape& shape_;
  const FamilyMessages& messages_;
  Splits splits_;
  Numbers scratch_;
  Context& context_;
  boost::container::small_vector<std::size_t, 8> starts_{0};
};

/// The numbers that a `FamilyPass` takes.
double scratch_size(const Distribution& distribution, const FamilyShape& shape, Splits splits) {
  return dispatch(
      distribution,
      [&](const DecisionGraph& graph) { return 2.0 * (graph.leaves.size() + splits.size()); },
      [&](const Noisy& /*gate*/) { return (2.0 * shape.parent_states.size() + 3) * shape.states; },
      [&](const DiscreteKind auto& /*any*/) {
        double product = 1;
        double total = 1;
        for (const int states : shape.parent_states) total += product *= states;
        return total;
      });
}

}  // namespace

FamilyPasser::FamilyPasser(const Network& network, Context& context)
    : network_(&network), memory_(context.memory()), splits_(network.size()) {
  double largest = 0;
  for (VariableId id = 0; id < network.size(); ++id) {
    const Node& node = network.node(id);
    if (const auto* graph = std::get_if<DecisionGraph>(&node.distribution)) {
      splits_[id] = splits_without_repeated_tests(*graph, node.parents.size(), memory_, context);
    }
    largest = std::max(largest, scratch_size(node.distribution, network.shape(id), splits_[id]));
  }
  memory_.resize(memory_.bytes() + largest * sizeof(WideNumber), "belief propagation");
  scratch_.resize(static_cast<std::size_t>(largest));
}

void FamilyPasser::pass(VariableId id, const FamilyMessages& messages, Context& context) {
  std::ranges::fill(messages.pi, 0);
  std::ranges::fill(messages.to_parents, 0);
  std::visit(FamilyPass(network_->shape(id), messages, splits_[id], scratch_, context),
             network_->node(id).distribution);
}

}  // namespace bayes
