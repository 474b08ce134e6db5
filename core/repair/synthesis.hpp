#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "repair/column_synthesis.hpp"

// Sequential synthesis (Raghunathan and others, 2001; Reiter, 2005): each column is drawn given
// those before it, by a regression that was learned on the real rows (column_synthesis.hpp).
//
// disclosure.hpp decides what may be shown. Rare labels become one neutral label before anything is
// learned, so none can come out. Large categories come first, since they are better as inputs than
// as targets, and what rules determine comes last. In a category NULL is one more value; any other
// column with NULLs is preceded by an input that says whether it has one.

namespace bayes {

struct SyntheticColumn {
  enum class Kind : std::uint8_t { category, number, placeholder };

  /// Its position in the table.
  int column;
  Kind kind = Kind::placeholder;
  /// Whether rare labels may become `other_label`. Otherwise their rows take common ones.
  bool takes_any_label = false;
  /// Of a category of text: what its values are positions in.
  std::vector<std::string> labels{};
  std::size_t rare_values = 0;
  /// Of a placeholder: whether it stands for a measurement of too few entities, and for no key.
  bool is_withheld_number = false;
};

inline constexpr std::string_view other_label = "(other)";

class Synthesizer {
 public:
  /// Only `column` and `takes_any_label` need be set. The table must outlive this.
  Synthesizer(const RawTable& table, std::vector<SyntheticColumn> columns, std::size_t min_count,
              std::uint64_t seed, Context& context);
  ~Synthesizer();

  const std::vector<SyntheticColumn>& columns() const { return columns_; }

  /// The `number`th batch, by row and then by column of the table: a quantity, a truth value or the
  /// position of a label, anything for a placeholder, and NaN for NULL. Any thread.
  std::vector<double> draw(std::size_t number, std::size_t rows, Context& context) const;

 private:
  struct Step;

  void drop_rare_keys();
  void plan_steps(Context& context);
  Cases blank_cases(std::size_t rows) const;
  Cases real_cases(Context& context) const;
  void learn_step(std::size_t index, const Cases& cases, std::span<const int> companions,
                  Context& context);
  void draw_step(std::size_t index, SyntheticBatch& batch, std::vector<double>& values,
                 Context& context) const;

  const RawTable& table_;
  std::vector<SyntheticColumn> columns_;
  std::uint64_t seed_;
  std::vector<std::optional<Disclosure>> disclosures_;
  FoldedRows folded_;
  std::vector<Rule> rules_;
  std::optional<RuleKeeper> keeper_;
  /// One for each input, in the order of drawing.
  std::vector<Step> steps_;
};

}  // namespace bayes
