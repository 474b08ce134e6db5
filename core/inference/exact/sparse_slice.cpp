#include "inference/exact/sparse_slice.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>

namespace bayes {
namespace {

/// `find_cpt_row` for configurations that mostly come in order, which then need no search.
class CptRowCursor {
 public:
  explicit CptRowCursor(const SparseTable& table) : listed_(table.configurations) {}

  std::optional<std::size_t> seek(std::uint64_t configuration) {
    if (configuration < least_ || (next_ < listed_.size() && listed_[next_] < configuration))
        [[unlikely]] {
      search(configuration);
    }
    least_ = configuration + 1;
    if (next_ == listed_.size() || listed_[next_] != configuration) return std::nullopt;
    return next_++;
  }

 private:
  [[gnu::noinline]] void search(std::uint64_t configuration) {
    next_ = std::ranges::lower_bound(listed_, configuration) - listed_.begin();
  }

  std::span<const std::uint64_t> listed_;
  /// The first CPT row whose configuration is at least `least_`.
  std::size_t next_ = 0;
  std::uint64_t least_ = 0;
};

}  // namespace

void SparseSlice::start(const Network& network, VariableId node, std::span<const State> states) {
  network_ = &network;
  table_ = &std::get<SparseTable>(network.node(node).distribution);
  node_ = node;
  fixed_ = states;
  first_configuration_ = network.configuration_at(node, states);
  parents_.clear();
  child_states_ = {};
  child_stride_ = 1;
}

void SparseSlice::free(VariableId member, std::span<const State> states) {
  if (member == node_) {
    child_states_ = states;
    child_stride_ = 1;
    return;
  }
  std::uint64_t stride = 1;
  for (auto later = network_->parents(node_).rbegin(); *later != member; ++later) {
    stride *= network_->states(*later);
  }
  // `start` counted the member's entry of `states`, even if that is `unobserved`. Unsigned
  // arithmetic wraps, so subtracting it is exact either way.
  first_configuration_ -= stride * static_cast<std::uint64_t>(fixed_[member]);
  parents_.push_back({states, stride});
  child_stride_ *= states.size();
}

template <class Visit>
void SparseSlice::for_each_cpt_row(Context& context, Visit visit) const {
  if (parents_.empty()) return visit(find_cpt_row(*table_, first_configuration_));
  CptRowCursor cursor(*table_);
  const FreeParent fastest = parents_.back();
  boost::container::small_vector<std::size_t, 8> places(parents_.size() - 1);
  const auto advance = [&] {
    for (std::size_t parent = places.size(); parent-- > 0;) {
      if (++places[parent] < parents_[parent].states.size()) return true;
      places[parent] = 0;
    }
    return false;
  };
  do {
    context.poll();
    std::uint64_t start = first_configuration_;
    for (std::size_t parent = 0; parent < places.size(); ++parent) {
      start += parents_[parent].stride * parents_[parent].states[places[parent]];
    }
    for (const State state : fastest.states) visit(cursor.seek(start + fastest.stride * state));
  } while (advance());
}

void SparseSlice::expand(std::span<double> cells, Context& context) const {
  const SparseTable& table = *table_;
  double* next = cells.data();
  if (child_states_.empty()) {
    return for_each_cpt_row(context,
                            [&, state = fixed_[node_]](std::optional<std::size_t> cpt_row) {
                              *next++ = cpt_row_probability(table, cpt_row, state);
                            });
  }
  const std::size_t stride = child_stride_;
  std::size_t done = 0;
  for_each_cpt_row(context, [&](std::optional<std::size_t> cpt_row) {
    context.poll();
    const double spare = cpt_row ? table.spare[*cpt_row] : 1;
    for (std::size_t place = 0; place < child_states_.size(); ++place) {
      next[place * stride] = spare * table.fallback[child_states_[place]];
    }
    const std::size_t end = cpt_row ? table.starts[*cpt_row + 1] : 0;
    for (std::size_t cell = cpt_row ? table.starts[*cpt_row] : 0; cell < end; ++cell) {
      if (const auto place = place_among(child_states_, table.states[cell])) {
        next[*place * stride] += table.own[cell];
      }
    }
    next += ++done % stride == 0 ? 1 + (child_states_.size() - 1) * stride : 1;
  });
}

SparseFactor SparseSlice::keep_sparse(std::span<double> cells, Context& context) const {
  const SparseTable& table = *table_;
  SparseFactor factor{table.starts, table.states, table.own, child_states_};
  factor.place(cells);
  std::ranges::transform(child_states_, factor.fallback.begin(),
                         [&](State state) { return table.fallback[state]; });
  std::size_t next = 0;
  for_each_cpt_row(context, [&](std::optional<std::size_t> cpt_row) {
    factor.lists[next] = cpt_row ? static_cast<double>(*cpt_row) : SparseFactor::unlisted;
    factor.spare[next++] = cpt_row ? table.spare[*cpt_row] : 1;
  });
  return factor;
}

}  // namespace bayes
