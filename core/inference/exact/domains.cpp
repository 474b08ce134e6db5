#include "inference/exact/domains.hpp"

// Generalised arc consistency, by AC-3 (Mackworth, 1977), with the zeros of each factor f as a
// constraint. Revising f narrows the domain D of each of its variables x:
//
//     D(x) = the states s in D(x) for which f has a cell above 0 with x = s and all others in D
//
// When a domain shrinks, the variable's other factors are revised again, until nothing changes. A
// removed state has probability zero, so no answer changes and the tables get smaller. An empty
// domain proves the evidence impossible, though not all impossible evidence empties one.
//
// Domains are bit masks, as are the factors' `supports`, so one AND tests all states of a factor's
// last variable.

namespace bayes {
namespace {

/// Most revisions are brief, and one with several free variables polls by itself.
constexpr std::size_t revisions_per_poll = 16;

std::uint64_t state_bit(std::size_t state) {
  return std::uint64_t{1} << (state % state_mask_bits);
}

std::uint64_t first_state_bits(int count) {
  return count >= state_mask_bits ? ~std::uint64_t{0} : state_bit(count) - 1;
}

}  // namespace

Domains::Domains(const FactorGraph& graph)
    : graph_(&graph),
      states_(graph.variables(), unobserved),
      entries_(graph.variables()),
      statuses_(graph.factors(), Status::excluded) {}

void Domains::reset(int variable, State state) {
  const int size = graph_->size(variable);
  states_[variable] = size == 1 ? 0 : state;
  entries_[variable] = {state == unobserved ? first_state_bits(size) : state_bit(state), size};
}

bool Domains::keep_first(int variable, int count) {
  entries_[variable].limit = count;
  return restrict_to(variable, first_state_bits(count));
}

bool Domains::weigh(int variable, std::span<const double> weights) {
  entries_[variable].likelihood = weights;
  std::uint64_t mask = 0;
  for (std::size_t state = 0; state < weights.size(); ++state) {
    if (weights[state] > 0) mask |= state_bit(state);
  }
  return restrict_to(variable, mask);
}

bool Domains::restrict_to(int variable, std::uint64_t mask) {
  Entry& entry = entries_[variable];
  entry.mask &= mask;
  const State first = std::countr_zero(entry.mask);
  if (std::has_single_bit(entry.mask) && first + state_mask_bits >= entry.limit)
    states_[variable] = first;
  return entry.mask != 0;
}

bool Domains::narrow(std::span<const int> factors, Context& context) {
  for (const int factor : included_) statuses_[factor] = Status::excluded;
  included_.clear();
  for (const int factor : factors) {
    if (!graph_->factor(factor).has_zeros || graph_->factor(factor).is_sparse()) continue;
    statuses_[factor] = Status::queued;
    included_.push_back(factor);
  }
  queue_ = included_;
  for (std::size_t next = 0; next < queue_.size(); ++next) {  // NOLINT(*-loop-convert): it grows.
    const int factor = queue_[next];
    if (!revise(factor, context)) return false;
    statuses_[factor] = Status::settled;
    context.poll_every(next + 1, revisions_per_poll);
  }
  return true;
}

// NOLINTNEXTLINE(misc-no-recursion): a table has fewer than 32 variables of several states.
std::uint64_t Domains::find_supports(std::size_t depth, const std::uint64_t* masks,
                                     std::uint64_t allowed, Context& context) {
  Loop& loop = loops_[depth];
  std::uint64_t reached = 0;
  std::uint64_t supported = 0;
  const bool innermost = depth + 1 == loops_.size();
  if (!innermost) context.poll();
  for_each_state(loop.variable, [&](State state) {  // NOLINT(misc-no-recursion)
    const std::uint64_t* inner_masks = masks + state * loop.mask_stride;
    const std::uint64_t found = innermost ? *inner_masks & allowed
                                          : find_supports(depth + 1, inner_masks, allowed, context);
    reached |= found;
    supported |= found != 0 ? state_bit(state) : 0;
  });
  loop.supported |= supported;
  return reached;
}

bool Domains::revise(int factor, Context& context) {
  const std::span<const FactorGraph::Member> members = graph_->members(factor);
  const int last = members.back().variable;
  const std::uint32_t last_size = graph_->size(last);
  const std::uint64_t* masks = graph_->supports(factor).data();
  loops_.clear();
  for (const auto& member : members.first(members.size() - 1)) {
    const std::size_t mask_stride = member.stride / last_size;
    if (is_fixed(member.variable)) {
      masks += states_[member.variable] * mask_stride;
    } else {
      loops_.push_back({member.variable, mask_stride, 0});
    }
  }
  const std::uint64_t allowed = entries_[last].mask;
  const std::uint64_t reached =
      loops_.empty() ? *masks & allowed : find_supports(0, masks, allowed, context);
  if (reached == 0) return false;

  loops_.push_back({last, 0, reached});
  for (const Loop& loop : loops_) {
    if (loop.supported == entries_[loop.variable].mask) continue;
    restrict_to(loop.variable, loop.supported);
    for (const int other : graph_->factors_with(loop.variable)) {
      if (statuses_[other] != Status::settled) continue;
      statuses_[other] = Status::queued;
      queue_.push_back(other);
    }
  }
  return true;
}

}  // namespace bayes
