#include "parameters/missing/distinct_components.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "base/byte_dictionary.hpp"
#include "base/random.hpp"
#include "base/sort.hpp"
#include "data/threshold_sampler.hpp"

namespace bayes {
namespace {

template <class Item>
std::string_view bytes_of(std::span<const Item> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

/// Splits by the graph alone. The components of `ExactInference` follow the distributions, which
/// change during estimation, and leave out the parents that a decision graph ignores.
class ComponentFinder {
 public:
  explicit ComponentFinder(const Dag& dag) : variable_rows_(dag.size()), family_rows_(dag.size()) {
    for (VariableId node = 0; node < dag.size(); ++node) {
      members_.push(node);
      members_.add(dag.parents(node));
      memberships_.push(node);
      memberships_.add(dag.children(node));
    }
  }

  /// Calls `visit(missing variables, families)`. Equal components list both in the same order.
  template <class Visit>
  void for_each_component(std::span<const State> row, Visit visit) {
    ++row_number_;
    for (VariableId seed = 0; seed < members_.size(); ++seed) {
      if (row[seed] != unobserved || !claim(variable_rows_[seed])) continue;
      missing_.assign(1, seed);
      families_.clear();
      for (std::size_t next = 0; next < missing_.size(); ++next) spread(missing_[next], row);
      visit(std::span<const VariableId>(missing_), std::span<const VariableId>(families_));
    }
  }

 private:
  bool claim(std::size_t& mark) const { return std::exchange(mark, row_number_) != row_number_; }

  void spread(VariableId variable, std::span<const State> row) {
    for (const VariableId family : memberships_[variable]) {
      if (!claim(family_rows_[family])) continue;
      families_.push_back(family);
      for (const VariableId member : members_[family]) {
        if (row[member] == unobserved && claim(variable_rows_[member])) missing_.push_back(member);
      }
    }
  }

  Lists<VariableId> members_;
  Lists<VariableId> memberships_;
  /// The last row in which each was reached.
  std::vector<std::size_t> variable_rows_;
  std::vector<std::size_t> family_rows_;
  std::size_t row_number_ = 0;
  std::vector<VariableId> missing_;
  std::vector<VariableId> families_;
};

}  // namespace

class DistinctComponents::Collector {
 public:
  Collector(DistinctComponents& components, const Dag& dag, Context& context)
      : out_(components), dag_(dag), context_(context), memory_(context.memory()) {}

  void add(std::span<const VariableId> missing, std::span<const VariableId> families,
           std::span<const State> row, double weight) {
    const int pattern = pattern_of(missing, families, row);
    key_.assign({static_cast<std::uint16_t>(pattern), static_cast<std::uint16_t>(pattern >> 16)});
    for (const VariableId id : out_.borders_[pattern]) {
      key_.push_back(static_cast<std::uint16_t>(row[id]));
    }
    const ByteKey key = ByteKey::of(bytes_of<std::uint16_t>(key_));
    int component = known_components_.find(key);
    if (component == ByteDictionary::absent) {
      component = static_cast<int>(out_.size());
      claim_memory();
      known_components_.insert(key, component);
      const auto states = std::span(key_).subspan(2);
      out_.components_.push_back({pattern, out_.states_.size(), 0,
                                  hash_text(bytes_of<std::uint16_t>(states), digests_[pattern])});
      out_.states_.insert(out_.states_.end(), states.begin(), states.end());
    }
    out_.components_[component].weight += weight;
  }

  std::size_t bytes() const { return memory_.bytes() + out_.memory_.bytes(); }

  /// Brings the components of a pattern together, so that they share its elimination plan while
  /// that is cached.
  void sort() {
    cancellable_sort(
        out_.components_,
        [&](const Component& first, const Component& second) {
          return std::pair(digests_[first.pattern], first.digest) <
                 std::pair(digests_[second.pattern], second.digest);
        },
        context_);
  }

 private:
  int pattern_of(std::span<const VariableId> missing, std::span<const VariableId> families,
                 std::span<const State> row) {
    const ByteKey key = ByteKey::of(bytes_of(missing));
    const int known = known_patterns_.find(key);
    if (known != ByteDictionary::absent) return known;

    std::vector<VariableId> border;
    for (const VariableId node : families) {
      border.push_back(node);
      border.insert(border.end(), dag_.parents(node).begin(), dag_.parents(node).end());
    }
    std::erase_if(border, [&](VariableId id) { return row[id] == unobserved; });
    std::ranges::sort(border);
    border.erase(std::unique(border.begin(), border.end()), border.end());
    out_.missing_.add(missing);
    out_.families_.add(families);
    out_.borders_.add(border);
    digests_.push_back(hash_text(bytes_of(missing)));
    known_patterns_.insert(key, out_.missing_.size() - 1);
    return out_.missing_.size() - 1;
  }

  /// Twice what is held, since any of it may double next.
  void claim_memory() {
    const std::size_t kept = out_.missing_.bytes() + out_.families_.bytes() +
                             out_.borders_.bytes() +
                             out_.components_.capacity() * sizeof(Component) +
                             out_.states_.capacity() * sizeof(std::uint16_t);
    const std::size_t lookup = known_patterns_.bytes() + known_components_.bytes();
    if (2 * kept == out_.memory_.bytes() && 2 * lookup == memory_.bytes()) return;
    out_.memory_.resize(2 * static_cast<double>(kept), "the incomplete rows");
    memory_.resize(2 * static_cast<double>(lookup), "the incomplete rows");
  }

  DistinctComponents& out_;
  const Dag& dag_;
  Context& context_;
  Reservation memory_;
  ByteDictionary known_patterns_;
  ByteDictionary known_components_;
  std::vector<std::uint64_t> digests_;
  /// A pattern's number, then the states of its border.
  std::vector<std::uint16_t> key_;
};

DistinctComponents::DistinctComponents(const Dag& dag, std::size_t most_bytes, Context& context)
    : dag_(dag),
      most_bytes_(most_bytes),
      context_(context),
      collector_(std::make_unique<Collector>(*this, dag, context)),
      memory_(context.memory()) {}

DistinctComponents::~DistinctComponents() = default;

void DistinctComponents::add(const Dataset& data) {
  // Thinning a few components would free nothing: what a dictionary takes at least is fixed.
  constexpr std::size_t fewest_thinned = 1024;
  ComponentFinder finder(dag_);
  std::vector<State> states(data.size());
  for (std::size_t row = 0; row < data.rows; ++row) {
    context_.progress("grouping incomplete rows",
                      static_cast<double>(row) / static_cast<double>(data.rows));
    data.read_row(row, states);
    finder.for_each_component(states, [&](auto missing, auto families) {
      collector_->add(missing, families, states, data.weight(row));
    });
    if (collector_->bytes() > most_bytes_ && size() > fewest_thinned) thin();
  }
}

void DistinctComponents::thin() {
  collector_.reset();
  SamplingRate rate;
  for (const Component& component : components_) rate.add(component.weight);
  // Keeping a third leaves room for many more components before the next thinning.
  constexpr int thinning = 3;
  ThresholdSampler sampler(rate, static_cast<double>(size()) / thinning);
  sampling_unit_ = std::max(sampling_unit_, sampler.threshold());
  DistinctComponents kept(dag_, most_bytes_, context_);
  std::vector<State> row(dag_.size());
  const auto copy = [&](const DistinctComponents& from, std::size_t component, double weight,
                        DistinctComponents& to) {
    context_.poll();
    from.write(component, row);
    to.collector_->add(from.missing(component), from.families(component), row, weight);
  };
  for (std::size_t component = 0; component < size(); ++component) {
    if (const double drawn = sampler.draw(weight(component)); drawn > 0)
      copy(*this, component, drawn, kept);
  }
  kept.collector_.reset();
  missing_ = families_ = borders_ = {};
  components_ = std::vector<Component>();
  states_ = std::vector<std::uint16_t>();
  memory_.resize(0, {});
  collector_ = std::make_unique<Collector>(*this, dag_, context_);
  for (std::size_t component = 0; component < kept.size(); ++component) {
    copy(kept, component, kept.weight(component), *this);
  }
}

void DistinctComponents::finish() {
  collector_->sort();
  collector_.reset();
}

void DistinctComponents::write(std::size_t component, std::span<State> row) const {
  std::size_t position = components_[component].first_state;
  for (const VariableId id : borders_[components_[component].pattern])
    row[id] = states_[position++];
  for (const VariableId id : missing(component)) row[id] = unobserved;
}

}  // namespace bayes
