#include "learning/entities/shared_columns.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bayes {

namespace {

/// A descent ends before fewer rows than this have others in their group.
constexpr double fewest_survivors = 60;
/// The agreement, as kappa, from which a column is taken for an entity's.
constexpr double strong_agreement = 0.5;
/// Standard errors by which agreement must exceed chance to guide the descent.
constexpr double clear_signal = 4;
constexpr int most_steps = 32;
/// Guessing goes on while the groups have this many rows on average, or nothing agrees strongly.
constexpr int rows_of_large_groups = 8;

/// A block's rows, numbered from 0, with small codes for their values.
class CodedBlock {
 public:
  CodedBlock(const RawTable& table, std::span<const std::uint32_t> rows,
             std::span<const int> columns, Context& context)
      : memory_(context.reserve(4.0 * static_cast<double>(rows.size() * columns.size()),
                                "finding entities")) {
    std::vector<std::uint64_t> values(rows.size());
    for (const int position : columns) {
      context.poll();
      const RawColumn& column = table.columns[position];
      std::ranges::transform(rows, values.begin(),
                             [&](auto row) { return value_key_at(column, row); });
      Coded& coded = columns_.emplace_back(Coded{Rows(rows.size()), distinct_values(column) + 1});
      if (!column.dense && coded.count <= rows.size()) {
        std::ranges::transform(values, coded.codes.begin(), [](auto code) { return code + 1; });
        continue;
      }
      std::vector<std::uint64_t> sorted = values;
      std::ranges::sort(sorted);
      std::ranges::transform(values, coded.codes.begin(), [&](std::uint64_t value) {
        return std::ranges::lower_bound(sorted, value) - sorted.begin();
      });
      coded.count = rows.size();
    }
  }

  std::size_t size() const { return columns_.size(); }

  Agreement agreement(const RowGroups& groups, std::size_t column, Context& context) const {
    return agreement_within(groups, columns_[column].codes, columns_[column].count, context);
  }

  /// Without the rows that are left alone.
  RowGroups split(const RowGroups& groups, std::size_t column) const {
    const Rows& codes = columns_[column].codes;
    RowGroups parts;
    Rows sorted;
    for (int group = 0; group < groups.size(); ++group) {
      sorted.assign(groups[group].begin(), groups[group].end());
      std::ranges::sort(sorted, {}, [&](std::uint32_t row) { return codes[row]; });
      for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
        while (end < sorted.size() && codes[sorted[end]] == codes[sorted[first]]) ++end;
        if (end - first > 1) parts.add(std::span(sorted).subspan(first, end - first));
      }
    }
    return parts;
  }

 private:
  struct Coded {
    Rows codes;
    std::size_t count;
  };

  std::vector<Coded> columns_;
  Reservation memory_;
};

/// How much more than by chance the groups agreed on a column when it split them.
enum class Signal : std::uint8_t { none, weak, strong };

/// Groups, and the columns that have split them.
struct Descent {
  struct Step {
    std::size_t column;
    Signal signal;
  };

  const CodedBlock& block;
  RowGroups groups;
  Context& context;
  std::vector<Step> steps{};

  void take(std::size_t column, Signal signal) {
    groups = block.split(groups, column);
    steps.push_back({column, signal});
  }

  /// Takes the best column if its signal is at least `least`, and says whether it took any.
  bool step(Signal least) {
    std::optional<std::size_t> best;
    std::pair<double, double> best_merit{0, 0};
    const std::size_t before = steps.size();
    for (std::size_t column = 0; column < block.size(); ++column) {
      if (std::ranges::count(steps, column, &Step::column) > 0) continue;
      const Agreement found = block.agreement(groups, column, context);
      if (found.within * found.rows < fewest_survivors || found.by_chance >= 1) continue;
      const double noise = std::sqrt(2 * found.by_chance * (1 - found.by_chance) / found.rows);
      const bool stands_out = found.within - found.by_chance > clear_signal * noise;
      if (found.within == 1) {
        // It splits nothing.
        if (stands_out) steps.push_back({column, Signal::strong});
        continue;
      }
      const std::pair merit(stands_out ? found.kappa() : 0, 1 - found.within);
      if (merit > best_merit) best = column;
      best_merit = std::max(best_merit, merit);
    }
    const Signal signal = best_merit.first >= strong_agreement ? Signal::strong
                          : best_merit.first > 0               ? Signal::weak
                                                               : Signal::none;
    if (best && signal >= least) take(*best, signal);
    return steps.size() > before;
  }

  bool should_guess() const {
    return std::ssize(groups.items()) >= rows_of_large_groups * groups.size() ||
           std::ranges::count(steps, Signal::strong, &Step::signal) < 2;
  }
};

}  // namespace

std::vector<std::vector<int>> find_shared_columns(const RawTable& table, const RowGroups& groups,
                                                  std::optional<int> seed,
                                                  std::span<const int> columns, Context& context) {
  const CodedBlock block(table, groups.items(), columns, context);
  RowGroups numbered;
  for (int group = 0; group < groups.size(); ++group) {
    const auto first = static_cast<std::uint32_t>(numbered.items().size());
    const std::span<std::uint32_t> rows = numbered.extend(groups[group].size());
    std::iota(rows.begin(), rows.end(), first);
    numbered.close();
  }

  Descent first{block, numbered, context};
  for (int step = 0;
       step < most_steps && first.step(first.should_guess() ? Signal::none : Signal::weak);
       ++step) {
  }
  while (!first.steps.empty() && first.steps.back().signal != Signal::strong)
    first.steps.pop_back();

  std::vector<std::vector<int>> candidates;
  std::ptrdiff_t last_start = 0;
  for (const Signal least : {Signal::strong, Signal::weak, Signal::none}) {
    const auto is_kept = [&](const Descent::Step& step) { return step.signal >= least; };
    const std::ptrdiff_t start = std::ranges::count_if(first.steps, is_kept);
    if (std::exchange(last_start, start) == start) continue;
    Descent again{block, numbered, context};
    for (const Descent::Step& step : first.steps) {
      if (is_kept(step)) again.take(step.column, step.signal);
    }
    for (int step = 0; step < most_steps && again.step(Signal::strong); ++step) {
    }
    std::vector<int> shared;
    for (const Descent::Step& step : again.steps) shared.push_back(columns[step.column]);
    if (seed && std::ranges::count(shared, *seed) == 0) shared.push_back(*seed);
    std::ranges::sort(shared);
    if (std::ranges::count(candidates, shared) == 0) candidates.push_back(std::move(shared));
  }
  return candidates;
}

}  // namespace bayes
