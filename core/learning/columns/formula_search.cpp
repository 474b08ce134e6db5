#include "learning/columns/formula_search.hpp"

#include <algorithm>
#include <set>

#include <Eigen/Cholesky>

#include "learning/columns/column_values.hpp"

namespace bayes {
namespace {

/// The rows in which each term must matter, and in which a formula must be more than a coincidence
/// of common values.
constexpr double least_telling_rows = 8;
constexpr std::size_t most_fitted_rows = 400;

struct Formula {
  RuleForm form;
  /// The result first.
  std::vector<int> columns;
  int subtracted = 0;
};

class FormulaSearch {
 public:
  FormulaSearch(std::span<const InputColumn> columns, std::span<const Precision> precisions,
                Context& context)
      : columns_(columns),
        precisions_(precisions),
        rows_(columns.front().values.size()),
        context_(context) {}

  std::optional<Formula> find_for(int result, std::span<const int> companions) const {
    for (std::size_t first = 0; first < companions.size(); ++first) {
      context_.poll();
      for (std::size_t second = 0; second < first; ++second) {
        for (const RuleForm form : {RuleForm::sum, RuleForm::product}) {
          Formula formula{form, {result, companions[first], companions[second]}};
          if (suits_types(formula) && holds(formula)) return formula;
        }
      }
    }
    std::optional<Formula> longer = fit_sum(result, companions);
    return longer && suits_types(*longer) && holds(*longer) ? longer : std::nullopt;
  }

 private:
  double value(int column, std::size_t row) const {
    return columns_[column].values[row] / unit_in_sums(columns_[column].type);
  }

  /// Moments are only added to, one at a time.
  bool suits_types(const Formula& formula) const {
    const auto is_time = [&](int column) { return is_moment(columns_[column].type); };
    const auto moments = std::ranges::count_if(formula.columns, is_time);
    return moments == 0 ||
           (formula.form == RuleForm::sum && moments == 2 && is_time(formula.columns[0]));
  }

  /// Term `moved` comes from the next row. NaN without a value.
  double compute(const Formula& formula, std::size_t row, std::size_t moved) const {
    double total = formula.form == RuleForm::sum ? 0 : 1;
    for (std::size_t term = 1; term < formula.columns.size(); ++term) {
      const double own = value(formula.columns[term], term == moved ? (row + 1) % rows_ : row);
      if (formula.form == RuleForm::product) total *= own;
      if (formula.form == RuleForm::sum)
        total += term + formula.subtracted >= formula.columns.size() ? -own : own;
    }
    return total;
  }

  RuleTally tally(const Formula& formula, std::size_t moved, bool gives_up) const {
    const int result = formula.columns[0];
    const double step = precisions_[result].step() / unit_in_sums(columns_[result].type);
    RuleTally tally;
    for (std::size_t row = 0; row < rows_; ++row) {
      const double computed = compute(formula, row, moved);
      if (!std::isfinite(computed + value(result, row))) continue;
      if (!tally.add(equals_rounded(value(result, row), computed, step)) && gives_up) break;
    }
    return tally;
  }

  /// Each term must also matter: taking it from another row has to break the formula.
  bool holds(const Formula& formula) const {
    const RuleTally own = tally(formula, 0, true);
    if (!own.holds()) return false;
    for (std::size_t term = 1; term < formula.columns.size(); ++term) {
      if (tally(formula, term, false).broken < least_telling_rows + 5 * own.broken) return false;
    }
    return true;
  }

  /// A sum of three or more terms: the companions whose least-squares slopes round to 1 or -1.
  std::optional<Formula> fit_sum(int result, std::span<const int> companions) const {
    const auto count = std::ssize(companions);
    Eigen::MatrixXd values(std::min(rows_, most_fitted_rows), count + 1);
    Eigen::Index rows = 0;
    for (std::size_t row = 0; row < rows_ && rows < values.rows(); ++row) {
      for (Eigen::Index term = 0; term <= count; ++term)
        values(rows, term) = value(term < count ? companions[term] : result, row);
      rows += values.row(rows).allFinite() ? 1 : 0;
    }
    if (rows < 2 * count + 2) return std::nullopt;
    values.conservativeResize(rows, Eigen::NoChange);
    // Rows that break the formula are weighed down, round by round.
    constexpr int rounds = 4;
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(rows);
    Eigen::VectorXd slopes;
    for (int round = 0; round < rounds; ++round) {
      context_.poll();
      Eigen::MatrixXd centred = values.rowwise() - weights.transpose() * values / weights.sum();
      const Eigen::MatrixXd gram = centred.transpose() * weights.asDiagonal() * centred;
      slopes = gram.topLeftCorner(count, count).ldlt().solve(gram.topRightCorner(count, 1));
      const Eigen::ArrayXd errors =
          (centred.leftCols(count) * slopes - centred.col(count)).array().abs();
      weights = (errors <= 3 * errors.mean()).cast<double>();
      // Most columns are nowhere near a sum of others.
      if (!(errors.mean() < 0.2 * centred.col(count).cwiseAbs().mean())) return std::nullopt;
    }
    Formula formula{RuleForm::sum, {result}};
    for (const double sign : {1.0, -1.0}) {
      for (Eigen::Index term = 0; term < count; ++term) {
        if (std::round(slopes[term]) != sign) continue;
        formula.columns.push_back(companions[term]);
        formula.subtracted += sign < 0 ? 1 : 0;
      }
    }
    const std::size_t size = formula.columns.size();
    const bool is_plain = size > 3 && size <= most_rule_variables &&
                          2 * static_cast<std::size_t>(formula.subtracted) < size;
    return is_plain ? std::optional(formula) : std::nullopt;
  }

  std::span<const InputColumn> columns_;
  std::span<const Precision> precisions_;
  std::size_t rows_;
  Context& context_;
};

}  // namespace

std::vector<Rule> find_formulas(std::span<const InputColumn> columns,
                                std::span<const Precision> precisions, Context& context) {
  if (columns.size() < 3) return {};
  const std::vector<std::vector<int>> companions =
      find_companions(columns, most_companions, context);
  const FormulaSearch search(columns, precisions, context);
  std::vector<std::optional<Formula>> found(columns.size());
  context.parallel_for(found.size(), [&](std::size_t result, int) {
    found[result] = search.find_for(static_cast<int>(result), companions[result]);
  });
  // One sum is found for several of its columns; the form with the fewest minus signs stands.
  std::vector<const Formula*> formulas;
  for (const std::optional<Formula>& formula : found) {
    if (formula) formulas.push_back(&*formula);
  }
  std::ranges::stable_sort(formulas, {}, [](const Formula* formula) {
    return std::pair(formula->subtracted, formula->columns.size());
  });
  std::set<std::set<int>> known;
  std::vector<Rule> rules;
  for (const Formula* each : formulas) {
    const Formula& formula = *each;
    if (!known.emplace(formula.columns.begin(), formula.columns.end()).second) continue;
    Rule& rule = rules.emplace_back(Rule{.form = formula.form, .subtracted = formula.subtracted});
    for (const int column : formula.columns) rule.variables.push_back(columns[column].input.name);
    std::sort(rule.variables.begin() + 1, rule.variables.end() - rule.subtracted);
    std::sort(rule.variables.end() - rule.subtracted, rule.variables.end());
  }
  return rules;
}

}  // namespace bayes
