#pragma once

#include <span>
#include <vector>

#include "base/context.hpp"
#include "inference/approximate/approximate.hpp"
#include "inference/approximate/family_messages.hpp"
#include "model/local_evidence.hpp"

namespace bayes {

/// Pearl's pi and lambda messages on every arc of a network, which must outlive them.
///
/// A message is 0 only for a state that is impossible, on a graph with loops too. Both ways of
/// propagating throw `impossible_evidence` when that leaves a variable no state.
class BeliefMessages {
 public:
  BeliefMessages(const Network& network, Context& context);

  /// Exact: collects and distributes once. Throws `unsupported` unless the graph is a polytree.
  void run_on_polytree(const LocalEvidence& evidence, Context& context);

  /// Repeats the same updates on any graph. Returns the largest change of a message in the last
  /// iteration, which is within the tolerance if they converged.
  double run_loopy(const LocalEvidence& evidence, const ApproximateOptions& options,
                   Context& context);

  /// The posterior after a run.
  std::vector<double> belief(VariableId id) const;
  /// In proportion to P(the evidence on and below the variable | its state), summing to 1.
  std::span<const WideNumber> lambda(VariableId id) const;

 private:
  /// How messages are replaced during one run.
  struct Update {
    const LocalEvidence& evidence;
    Context& context;
    bool loopy = false;
    double damping = 0;
    double largest_change = 0;
  };

  void reset();
  /// Recomputes a node's supports, and every message that it sends.
  void visit(VariableId id, Update& update);
  void gather_lambda(VariableId id, const LocalEvidence& evidence);
  void send_to_children(VariableId id, Update& update);
  void replace(std::span<WideNumber> message, std::span<WideNumber> fresh, VariableId about,
               Update& update);

  const Network* network_;
  FamilyPasser families_;
  Reservation memory_;
  /// Per node and one more: where its states start in `pi_` and `lambda_`, and where the messages
  /// on its incoming arcs start in `downward_` and `upward_`.
  std::vector<std::size_t> state_starts_{0};
  std::vector<std::size_t> arc_starts_{0};
  /// Per node, where the messages on each of its outgoing arcs start.
  std::vector<std::vector<std::size_t>> outgoing_;
  std::vector<WideNumber> pi_;
  std::vector<WideNumber> lambda_;
  std::vector<WideNumber> downward_;
  std::vector<WideNumber> upward_;
  std::vector<WideNumber> fresh_;
};

}  // namespace bayes
