#include "discretize/class_blocks.hpp"

#include <algorithm>
#include <numeric>

#include "discretize/rounding.hpp"

namespace bayes {
namespace {

/// A supervised cut marks where the classes change, so rounding may move it only a little.
constexpr double supervised_slack = rounding_slack / 10;

/// Calls `visit` with each boundary that does not lie inside a run of one class.
template <class Visitor>
void for_each_class_change(const SortedValues& sorted, Context& context, const Visitor& visit) {
  std::span<const ClassWeight> previous;
  for (std::size_t value = 0; value < sorted.size(); ++value) {
    context.poll_every(value);
    const std::span<const ClassWeight> current = sorted.classes_of(value, value + 1);
    if (current.empty()) continue;
    const bool continues_run =
        previous.size() == 1 && current.size() == 1 && previous[0].state == current[0].state;
    if (!previous.empty() && !continues_run) visit(value);
    previous = current;
  }
}

std::vector<std::size_t> block_boundaries(const SortedValues& sorted, Context& context) {
  std::size_t changes = 0;
  for_each_class_change(sorted, context, [&](std::size_t /*boundary*/) { ++changes; });
  // When changes must be skipped, one is still kept at each end of a long run.
  const double least_weight =
      changes < ClassBlocks::max_blocks ? 0 : 2 * sorted.total() / (ClassBlocks::max_blocks - 2);
  std::vector<std::size_t> boundaries{0};
  std::size_t previous = 0;
  const auto end_block = [&](std::size_t boundary) {
    if (previous > boundaries.back() && sorted.weight(previous, boundary) >= least_weight) {
      boundaries.push_back(previous);
    }
    if (boundary == sorted.size() || sorted.weight(boundaries.back(), boundary) >= least_weight) {
      boundaries.push_back(boundary);
    }
    previous = boundary;
  };
  for_each_class_change(sorted, context, end_block);
  end_block(sorted.size());
  return boundaries;
}

}  // namespace

ClassBlocks::ClassBlocks(const SortedValues& sorted, Context& context)
    : sorted_(sorted),
      boundaries_(block_boundaries(sorted, context)),
      memory_(context.reserve(8.0 * (size() + 1) * classes(), "the target's counts")),
      cumulative_(boundaries_.size() * classes()) {
  for (int block = 0; block < size(); ++block) {
    context.poll();
    double* next = cumulative_.data() + static_cast<std::size_t>(block + 1) * classes();
    std::copy_n(below(block), classes(), next);
    for (const auto& entry : sorted.classes_of(boundaries_[block], boundaries_[block + 1])) {
      next[entry.state] += entry.weight;
    }
  }
  total_ = std::accumulate(below(size()), below(size()) + classes(), 0.0);
}

std::vector<double> ClassBlocks::cuts_at(std::span<const int> edges) const {
  std::vector<std::size_t> boundaries;
  for (const int edge : edges) boundaries.push_back(boundaries_[edge]);
  return cuts_at_boundaries(sorted_, boundaries, supervised_slack);
}

}  // namespace bayes
