#include "repair/anomalies.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/edit_distance.hpp"
#include "base/sort.hpp"
#include "learning/columns/rule_search.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "regression/lanes.hpp"
#include "regression/residuals.hpp"
#include "regression/training/case_scores.hpp"
#include "repair/row_distances.hpp"

namespace bayes {
namespace {

/// Surprises this far beyond those that so many columns give by chance leave the score alone.
constexpr double allowance = 3;
constexpr double nats_of_broken_rule = 8;
constexpr float nats_of_typo = 20;
/// Among values that disagree, the wrong one is more often the one that is also rare by itself.
constexpr double share_of_own_rarity = 0.5;
constexpr std::size_t rows_per_batch = 2048;

/// The tails of a distribution, which go on as a power beyond the values that show them.
class Tails {
 public:
  /// `quantiles` are as in regression/residuals.hpp, and come from that many values.
  Tails(std::vector<double> quantiles, std::size_t values)
      : quantiles_(std::move(quantiles)), anchor_(values < enough_for_hundredths ? 0.05 : 0.01) {}

  double median() const { return residual_at(quantiles_, 0.5); }

  /// Distances up to `least_distance` from the median are no surprise.
  double surprise(double value, double least_distance) const {
    const double centre = median();
    const double distance = std::abs(value - centre);
    if (!(distance > least_distance)) return 0;
    const auto distance_at = [&](double share) {
      return std::abs(residual_at(quantiles_, value < centre ? share : 1 - share) - centre);
    };
    const double widest = std::max(quantiles_.back() - centre, centre - quantiles_.front());
    // Errors that fill the outermost share must not pass for the tail, which is taken to fall at
    // least as one over the distance.
    const double inner = distance_at(step * anchor_);
    const double heaviest = inner > least_distance ? step * inner : HUGE_VAL;
    const double outer = std::max(
        {std::min(distance_at(anchor_), heaviest), least_distance, least_share_of_width * widest});
    if (distance <= outer) {
      const double below = share_below(quantiles_, value);
      return -std::log(2 * std::max(std::min(below, 1 - below), anchor_));
    }
    if (!(outer > 0)) return -2 * std::log(anchor_);
    const double power = std::log(step) / std::log(outer / inner);
    return -std::log(2 * anchor_) +
           std::clamp(std::isfinite(power) ? power : 0, lowest_power, highest_power) *
               std::min(std::log(distance / outer), highest_log_ratio);
  }

 private:
  static constexpr std::size_t enough_for_hundredths = 1000;
  static constexpr double step = 5;
  static constexpr double lowest_power = 2;
  static constexpr double highest_power = 8;
  static constexpr double least_share_of_width = 1e-4;
  static constexpr double highest_log_ratio = 50;

  std::vector<double> quantiles_;
  double anchor_;
};

struct Verdict {
  double surprise = 0;
  double rarity = 0;
  double expected = no_value;
};

/// The labels that hardly any row has, in a column where such labels are an exception. Each has the
/// common label that it misspells, if there is one.
std::map<double, State> find_strays(const RawColumn& column, std::span<const double> counts,
                                    Context& context) {
  constexpr double most_stray_rows = 2;
  constexpr double most_stray_share = 0.01;
  constexpr std::size_t most_labels = 1000;
  if (column.labels.size() > most_labels) return {};
  std::map<double, State> strays;
  double stray_rows = 0;
  for (State code = 0; code < std::ssize(column.labels); ++code) {
    if (counts[code] > most_stray_rows) continue;
    strays.emplace(code, unobserved);
    stray_rows += counts[code];
  }
  if (stray_rows > most_stray_share * std::accumulate(counts.begin(), counts.end(), 0.0)) return {};
  std::vector<std::string> folded;
  for (const std::string& label : column.labels) folded.push_back(fold(label));
  for (auto& [code, meant] : strays) {
    context.poll();
    const std::string& label = folded[static_cast<std::size_t>(code)];
    // Two letters that change places are two edits.
    std::pair nearest{std::min<int>(2, static_cast<int>(label.size()) / 2), HUGE_VAL};
    for (State other = 0; other < std::ssize(folded); ++other) {
      if (counts[other] <= most_stray_rows) continue;
      const std::pair distance{edit_distance(label, folded[other]), -counts[other]};
      if (distance >= nearest) continue;
      nearest = distance;
      meant = other;
    }
  }
  return strays;
}

/// Judges the values of one column.
class ColumnJudge {
 public:
  ColumnJudge(const RawColumn& column, const RawTable& table, const Cases& cases, int input,
              std::span<const int> companions, std::uint64_t seed, Context& context)
      : column_(column),
        input_(input),
        precision_(precision_of(column)),
        is_number_(judge_column(column, table, context).kind == VariableKind::binned),
        fit_(cross_fit(cases, companions, cases.inputs[input].values, !is_number_, seed, context)) {
    if (!is_number_) {
      shares_ = code_weights(column.codes, {});
      shares_.pop_back();
      strays_ = find_strays(column, shares_, context);
      const double total = std::accumulate(shares_.begin(), shares_.end(), 0.0);
      for (double& share : shares_) share /= total;
      highest_share_ = std::ranges::max(shares_);
      return;
    }
    std::vector<WeightedValue> values;
    for (const double value : cases.inputs[input].values) {
      if (std::isfinite(value)) values.push_back({value, 1});
    }
    if (values.empty()) return;
    const auto [lowest, highest] = std::ranges::minmax(values, {}, &WeightedValue::value);
    range_ = {lowest.value, highest.value};
    const auto infinities = std::ranges::count_if(cases.inputs[input].values,
                                                  [](double value) { return std::isinf(value); });
    has_many_infinities_ = infinities > 1 + std::ssize(values) / 50;
    if (const auto targets = without_wild_errors(cases, context))
      fit_ = cross_fit(cases, companions, *targets, false, seed, context);
    own_tails_.emplace(residual_quantiles(values, context), values.size());
    if (!fit_.bags.empty())
      error_tails_.emplace(fit_.bags.front().spread.value().residuals, values.size());
  }

  const Precision& precision() const { return precision_; }

  /// `batch` holds the `rows`, which are of one fold.
  std::vector<Verdict> judge(const Cases& batch, std::span<const std::uint32_t> rows,
                             std::size_t fold, Context& context) const {
    const CaseScores scores =
        fit_.bags.empty() ? CaseScores{} : score_cases(fit_.bags[fold], batch, true, context);
    const std::size_t outputs = scores.outputs.size() / rows.size();
    std::vector<Verdict> verdicts(rows.size());
    std::vector<double> chances;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      const double value = batch.inputs[input_].values[place];
      Verdict& verdict = verdicts[place];
      if (std::isnan(value) && error_tails_)
        verdict.expected = precision_.round(scores.outputs[place], range_);
      if (std::isnan(value) ||
          (is_number_ && (!own_tails_ || (std::isinf(value) && has_many_infinities_))))
        continue;
      verdict.surprise = verdict.rarity =
          own_tails_ ? own_tails_->surprise(value, precision_.step())
                     : std::log(highest_share_ / shares_[column_.codes.at(rows[place])]) / 2;
      if (own_tails_) verdict.expected = precision_.round(own_tails_->median());
      if (error_tails_) {
        const double scale = scores.error_scales[place];
        verdict.surprise = error_tails_->surprise((value - scores.outputs[place]) / scale,
                                                  precision_.step() / scale);
        verdict.expected =
            precision_.round(scores.outputs[place] + scale * error_tails_->median(), range_);
      } else if (outputs > 0) {
        write_chances(std::span(scores.outputs).subspan(place * outputs, outputs), chances);
        judge_class(value, chances, verdict);
      }
      if (const auto stray = strays_.find(value); stray != strays_.end()) {
        // No regression knows it, so the row's other values seem wrong too.
        verdict.rarity = HUGE_VAL;
        if (stray->second != unobserved) verdict.expected = stray->second;
      }
    }
    return verdicts;
  }

 private:
  /// The column's values but those that its first fit misses by far, if there are enough of them to
  /// have bent it. Where most rows have one value, all others would go.
  std::optional<std::vector<double>> without_wild_errors(const Cases& cases,
                                                         Context& context) const {
    constexpr double wild_error = 30;
    constexpr double least_wild_share = 0.005;
    if (fit_.bags.empty()) return std::nullopt;
    std::vector<double> targets = cases.inputs[input_].values;
    std::vector<double> errors = held_out_scores(fit_, cases, context).outputs;
    for (std::size_t row = 0; row < errors.size(); ++row)
      errors[row] = std::abs(targets[row] - errors[row]);
    const auto quartile = [](std::vector<double> values, std::size_t which) {
      std::erase_if(values, [](double value) { return !std::isfinite(value); });
      const auto place = values.begin() + static_cast<std::ptrdiff_t>(values.size() * which / 4);
      std::ranges::nth_element(values, place);
      return place == values.end() ? 0 : *place;
    };
    const double spread = quartile(targets, 3) - quartile(targets, 1);
    const double limit = std::max(wild_error * quartile(errors, 2), spread);
    double wild = 0;
    for (std::size_t row = 0; row < targets.size(); ++row) {
      if (!(errors[row] > limit)) continue;
      targets[row] = no_value;
      ++wild;
    }
    if (spread == 0 || wild < least_wild_share * static_cast<double>(targets.size()))
      return std::nullopt;
    return targets;
  }

  void judge_class(double value, const std::vector<double>& chances, Verdict& verdict) const {
    constexpr double least_chance = 1e-7;
    verdict.expected = fit_.class_values[std::ranges::max_element(chances) - chances.begin()];
    const auto own = std::ranges::find(fit_.class_values, value);
    const double chance =
        own == fit_.class_values.end() ? 0 : chances[own - fit_.class_values.begin()];
    double tail = least_chance;
    for (const double other : chances) tail += other <= chance ? other : 0;
    verdict.surprise = std::max(-std::log(tail), 0.0);
  }

  const RawColumn& column_;
  int input_;
  Precision precision_;
  bool is_number_;
  /// Then they mean something, such as "no end".
  bool has_many_infinities_ = false;
  CrossFit fit_;
  std::vector<double> shares_;
  double highest_share_ = 1;
  std::map<double, State> strays_;
  NumberRange range_;
  std::optional<Tails> own_tails_;
  std::optional<Tails> error_tails_;
};

class Auditor {
 public:
  Auditor(const RawTable& table, std::span<const int> columns, std::span<const Typo> typos,
          std::uint64_t seed, Context& context)
      : table_(table),
        typos_(typos),
        columns_(columns),
        context_(context),
        folded_(fold_rows(table, columns, seed, context)),
        rules_(find_rules(table, {columns.begin(), columns.end()}, context)),
        keeper_(keeper_for(rules_, table, context)),
        places_(table.columns.size()),
        judges_(columns.size()) {
    for (std::size_t place = 0; place < columns.size(); ++place) places_[columns[place]] = place;
    Cases cases = read(folded_.sampled);
    cases.weights = folded_.cases.weights;
    cases.fold_starts = folded_.cases.fold_starts;
    const std::vector<std::vector<int>> companions =
        find_companions(cases.inputs, most_companions, context);
    context.parallel_for(columns.size(), [&](std::size_t input, int) {
      context.progress("learning regressions",
                       static_cast<double>(input) / static_cast<double>(columns.size()));
      judges_[input].emplace(table.columns[columns[input]], table, cases, input, companions[input],
                             seed, context);
    });
  }

  /// By row.
  void audit(std::vector<Anomaly>& anomalies) const {
    std::vector<float> total_surprises(table_.rows);
    for (std::size_t fold = 0; fold < folded_.all.size(); ++fold) {
      const std::span<const std::uint32_t> rows = folded_.all[fold];
      const std::size_t size = std::clamp<std::size_t>(64 * rows_per_batch / columns_.size(),
                                                       lane_multiple, rows_per_batch);
      context_.parallel_for((rows.size() + size - 1) / size, [&](std::size_t batch, int) {
        judge_batch(rows.subspan(batch * size, std::min(size, rows.size() - batch * size)), fold,
                    anomalies, total_surprises);
      });
    }
    std::vector<int> numbers;
    std::ranges::copy_if(columns_, std::back_inserter(numbers),
                         [&](int column) { return table_.columns[column].labels.empty(); });
    // Distances know nothing of labels, which count through their surprises.
    const double share_of_numbers =
        static_cast<double>(numbers.size()) / static_cast<double>(columns_.size());
    add_rarities(row_distances(table_, numbers, folded_, context_), share_of_numbers, anomalies);
    add_rarities(total_surprises, 1 - share_of_numbers, anomalies);
  }

 private:
  Cases read(std::span<const std::uint32_t> rows) const {
    Cases cases{.targets = std::vector<double>(rows.size()),
                .weights = std::vector<double>(rows.size(), 1),
                .fold_starts = {0, rows.size()}};
    for (const int position : columns_) {
      context_.poll();
      InputColumn& input = cases.inputs.emplace_back(input_like(table_.columns[position]));
      for (const std::uint32_t row : rows) input.add({value_at(table_.columns[position], row)});
    }
    return cases;
  }

  void judge_batch(std::span<const std::uint32_t> rows, std::size_t fold,
                   std::vector<Anomaly>& anomalies, std::vector<float>& surprises) const {
    const Reservation memory = context_.reserve(
        static_cast<double>(rows.size() * (48 * columns_.size() + 512)), "judging rows");
    const Cases batch = read(rows);
    std::vector<std::vector<Verdict>> verdicts;
    verdicts.reserve(judges_.size());
    for (const std::optional<ColumnJudge>& judge : judges_)
      verdicts.push_back(judge.value().judge(batch, rows, fold, context_));
    std::vector<double> values(table_.columns.size(), no_value);
    std::vector<Verdict> own(columns_.size());
    for (std::size_t place = 0; place < rows.size(); ++place) {
      for (std::size_t input = 0; input < own.size(); ++input) {
        values[columns_[input]] = batch.inputs[input].values[place];
        own[input] = verdicts[input][place];
        surprises[rows[place]] += static_cast<float>(own[input].surprise);
      }
      blame_broken_rules(values, own);
      Anomaly& anomaly = anomalies[rows[place]] = {rows[place]};
      double most_blame = -1;
      for (std::size_t input = 0; input < own.size(); ++input) {
        const double blame = own[input].surprise + share_of_own_rarity * own[input].rarity;
        if (std::isnan(values[columns_[input]]) || blame <= most_blame) continue;
        most_blame = blame;
        anomaly.column = columns_[input];
        anomaly.expected = own[input].expected;
      }
      const double highest = std::ranges::max(own, {}, &Verdict::surprise).surprise;
      anomaly.score = static_cast<float>(
          std::max(0.0, highest - std::log(static_cast<double>(own.size())) - allowance));
      blame_typo(own, anomaly);
    }
  }

  void blame_typo(std::span<const Verdict> verdicts, Anomaly& anomaly) const {
    for (auto typo = std::ranges::lower_bound(typos_, anomaly.row, {}, &Typo::row);
         typo != typos_.end() && typo->row == anomaly.row; ++typo) {
      if (columns_[places_[typo->column]] != typo->column) continue;
      anomaly = {anomaly.row, typo->column, anomaly.score + nats_of_typo,
                 verdicts[places_[typo->column]].expected, &*typo};
    }
  }

  /// Each value of a broken rule is suspect, and a rule that gives it says what it should be.
  void blame_broken_rules(std::vector<double>& values, std::vector<Verdict>& verdicts) const {
    std::vector<int> suspects;
    for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
      if (keeper_.is_kept(rule, values) != false) continue;
      for (const RuleKeeper::Slot& slot : keeper_.slots_of(rule)) suspects.push_back(slot.index);
    }
    std::ranges::sort(suspects);
    suspects.erase(std::unique(suspects.begin(), suspects.end()), suspects.end());
    for (const int column : suspects) {
      Verdict& verdict = verdicts[places_[column]];
      const double value = std::exchange(values[column], no_value);
      const RuleKeeper::Constraint constraint = keeper_.on(column, values);
      if (!std::isnan(constraint.fixed)) {
        verdict.expected = constraint.fixed;
      } else if (!constraint.range.contains(verdict.expected)) {
        verdict.expected =
            judges_[places_[column]].value().precision().round(verdict.expected, constraint.range);
      }
      // A value whose correction would mend all is the likelier culprit.
      values[column] = verdict.expected;
      verdict.surprise += nats_of_broken_rule * (keeper_.count_broken(values) > 0 ? 0.5 : 1);
      values[column] = value;
    }
  }

  /// Adds `weight` times -ln of the share of the rows whose size is as large.
  void add_rarities(const std::vector<float>& sizes, double weight,
                    std::vector<Anomaly>& anomalies) const {
    if (weight == 0) return;
    std::vector<float> sorted = sizes;
    cancellable_sort(sorted, std::less(), context_);
    for_each_step(sizes.size(), context_, [&](std::size_t row) {
      const auto as_large =
          static_cast<double>(sorted.end() - std::ranges::lower_bound(sorted, sizes[row]));
      anomalies[row].score +=
          static_cast<float>(weight * std::log(static_cast<double>(sizes.size()) / as_large));
    });
  }

  const RawTable& table_;
  std::span<const Typo> typos_;
  std::span<const int> columns_;
  Context& context_;
  FoldedRows folded_;
  std::vector<Rule> rules_;
  RuleKeeper keeper_;
  /// By column of the table.
  std::vector<std::size_t> places_;
  std::vector<std::optional<ColumnJudge>> judges_;
};

}  // namespace

Anomalies find_anomalies(const RawTable& table, std::vector<int> columns,
                         std::span<const Typo> typos, std::uint64_t seed, Context& context) {
  std::ranges::sort(columns, {},
                    [&](int column) { return hash_text(table.columns[column].info.name); });
  Anomalies anomalies{
      {},
      context.reserve(static_cast<double>(table.rows * (sizeof(Anomaly) + 3 * sizeof(float))),
                      "the anomalies")};
  anomalies.rows.resize(table.rows);
  Auditor(table, columns, typos, seed, context).audit(anomalies.rows);
  cancellable_sort(
      anomalies.rows,
      [](const Anomaly& left, const Anomaly& right) {
        return std::pair(right.score, left.row) < std::pair(left.score, right.row);
      },
      context);
  return anomalies;
}

}  // namespace bayes
