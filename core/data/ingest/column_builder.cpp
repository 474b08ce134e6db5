#include "data/ingest/column_builder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "base/random.hpp"
#include "data/ingest/ambiguous_text.hpp"
#include "data/ingest/notation_finder.hpp"

namespace bayes {
namespace {

constexpr double null_number = std::numeric_limits<double>::quiet_NaN();

/// Among more distinct numbers than this, two spellings of one are no versions.
constexpr std::size_t most_versions = 200;

constexpr std::size_t most_spare_codes = 1 << 14;

const std::string too_many_values = fmt::format("over {} distinct values", max_states);

template <class Value>
std::vector<Value> sorted_distinct(std::vector<Value> values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

template <class Value>
std::uint16_t rank_in(const std::vector<Value>& sorted, const Value& value) {
  return static_cast<std::uint16_t>(std::lower_bound(sorted.begin(), sorted.end(), value) -
                                    sorted.begin());
}

std::vector<double> distinct_numbers(std::vector<double> numbers) {
  std::erase_if(numbers, [](double number) { return std::isnan(number); });
  return sorted_distinct(std::move(numbers));
}

bool are_compact_dates(std::span<const double> numbers) {
  return std::ranges::all_of(
      numbers, [](double number) { return std::isnan(number) || from_compact_date(number); });
}

template <class From, class Value, class To>
To* translate(const std::vector<From>& codes, const Value* values, To* target) {
#pragma GCC unroll 4
  for (const From code : codes) *target++ = static_cast<To>(values[code]);
  return target;
}

}  // namespace

ColumnBuilder::ColumnBuilder(ColumnInfo info, MemoryBudget& memory)
    : result_{.info = std::move(info)},
      may_be_compact_dates_(result_.info.type == ValueType::integer &&
                            (result_.info.is_variable
                                 ? result_.info.notation.reading == Reading::compact_date
                                 : !result_.info.keep_text)),
      numbers_{null_number},
      memory_(memory) {}

double ColumnBuilder::digest_of(std::string_view bytes) {
  return bytes.empty() ? null_number : static_cast<double>(hash_text(bytes) >> 11);
}

int ColumnBuilder::add_value(double number, std::optional<std::string_view> text) {
  if (text) {
    text = trim(*text);
    if (means_null(*text, ValueType::text)) return null_code;
    if (text->size() > max_name_bytes) {
      constexpr std::size_t most_long_values = 1000;
      result_.had_long_values = true;
      if (++long_values_ > most_long_values && !result_.info.is_variable) {
        pending_objection_ = "free text";
      }
      return null_code;
    }
    texts_.resize(numbers_.size());
    texts_.emplace_back(*text);
  } else if (std::isnan(number)) {
    return null_code;
  }
  constexpr std::size_t per_value = 192;  // With its entries in the reader's dictionary.
  const std::size_t text_bytes = text ? 2 * text->size() : 0;
  memory_.resize(static_cast<double>(memory_.bytes() + per_value + text_bytes),
                 "the distinct values of the columns");
  numbers_.push_back(number == 0 ? 0.0 : number);
  return static_cast<int>(numbers_.size()) - 1;
}

int ColumnBuilder::add_time(double number, std::string spelling) {
  keep_spelling(number, std::move(spelling));
  return add_value(number, std::nullopt);
}

/// Of equal values, such as `1 mon` and `30 days`, the order of the rows must not choose one.
void ColumnBuilder::keep_spelling(double number, std::string spelling) {
  constexpr std::size_t per_spelling = 96;
  memory_.resize(static_cast<double>(memory_.bytes() + per_spelling + spelling.size()),
                 "the distinct values of the columns");
  std::string& kept = result_.info.spellings[number];
  if (kept.empty() || spelling < kept) kept = std::move(spelling);
}

double ColumnBuilder::read_number(std::string_view text) {
  text = trim(text);
  if (means_null(text, ValueType::text)) return null_number;
  if (text.size() > max_name_bytes) {
    result_.had_long_values = true;
    return null_number;
  }
  const auto number = read_quantity(text);
  if (!number) pending_objection_ = too_many_values;
  return number.value_or(null_number);
}

void ColumnBuilder::end_batch(std::span<const std::uint16_t> codes) {
  if (result_.info.ignores_case) {
    rows_.resize(numbers_.size());
    for (const std::uint16_t code : codes) ++rows_[code];
  }
  if (numbers_.size() <= 256) {
    std::uint8_t narrow[batch_rows];
    const std::uint16_t* wide = codes.data();
    if (codes.size() == batch_rows) {  // A fixed count is vectorised.
      for (std::size_t row = 0; row < batch_rows; ++row) narrow[row] = wide[row] & 0xFF;
    } else {
      std::copy(codes.begin(), codes.end(), narrow);
    }
    // Growing by doubling would copy a short table's codes six times, into fresh pages.
    if (const std::size_t size = block_.narrow.size();
        size + codes.size() > block_.narrow.capacity())
      block_.narrow.reserve(std::min(8 * size, size + most_spare_codes) + codes.size());
    block_.narrow.insert(block_.narrow.end(), narrow, narrow + codes.size());
  } else {
    block_.wide.insert(block_.wide.end(), codes.begin(), codes.end());
  }
  const bool holds_text = result_.info.type == ValueType::text;
  if (!pending_objection_.empty()) {
    give_up(pending_objection_);
  } else if (numbers_.size() - 1 > (holds_text ? max_states : most_coded_numbers)) {
    switch_to_numbers();
  }
}

void ColumnBuilder::end_batch(std::span<const double> numbers) {
  may_be_compact_dates_ = may_be_compact_dates_ && are_compact_dates(numbers);
  block_.numbers.insert(block_.numbers.end(), numbers.begin(), numbers.end());
  if (!pending_objection_.empty()) give_up(pending_objection_);
}

void ColumnBuilder::switch_to_numbers() {
  mode_ = Mode::numbers;
  result_.info.spellings.clear();
  std::vector<double> digests = numbers_;
  if (result_.info.type == ValueType::text) {
    settle_notation(distinct_texts());
    for (std::size_t code = 1; code < texts_.size(); ++code) {
      numbers_[code] = read_number(texts_[code]);
    }
  }
  texts_ = {};
  if (pending_objection_.empty()) return;
  if (!result_.info.may_be_key) return give_up(pending_objection_);
  mode_ = Mode::digests;
  numbers_ = std::move(digests);
  result_.unreadable = std::exchange(pending_objection_, {});
  memory_.resize(static_cast<double>(sizeof(double) * numbers_.size()), {});
}

void ColumnBuilder::give_up(std::string reason) {
  mode_ = Mode::nothing;
  result_.unreadable = std::move(reason);
  numbers_ = {};
  texts_ = {};
  block_ = {};
  memory_.resize(0, {});
}

ColumnBlock ColumnBuilder::take_block() {
  ColumnBlock next;
  // The next block will be much like this one; growing it by doubling would waste half.
  next.narrow.reserve(block_.wide.empty() ? block_.narrow.size() : 0);
  next.wide.reserve(block_.numbers.empty() ? block_.wide.size() : 0);
  next.numbers.reserve(block_.numbers.size());
  return std::exchange(block_, std::move(next));
}

std::vector<std::string_view> ColumnBuilder::distinct_texts() const {
  if (texts_.empty()) return {};
  return sorted_distinct<std::string_view>({texts_.begin() + 1, texts_.end()});
}

/// A model's notation stands: a few new rows may well show less than its own did.
void ColumnBuilder::settle_notation(std::span<const std::string_view> values) {
  if (result_.info.notation.reading != Reading::plain || result_.info.keep_text) return;
  FoundNotation found = find_notation(values);
  if (result_.info.is_variable && found.notation.reading == Reading::compact_date) return;
  result_.info.notation = std::move(found.notation);
  result_.info.doubt = std::move(found.doubt);
}

std::optional<double> ColumnBuilder::read_quantity(std::string_view text) {
  const std::optional<std::string> plain = to_plain(result_.info.notation, text);
  return profile_.read(plain ? *plain : text);
}

bool ColumnBuilder::try_as_booleans() {
  constexpr std::size_t most_codes = 200;
  if (result_.info.keep_text || !result_.info.declared_labels.empty() ||
      texts_.size() > most_codes || !are_mixed_booleans(distinct_texts())) {
    return false;
  }
  for (std::size_t code = 1; code < texts_.size(); ++code) numbers_[code] = truth_of(texts_[code]);
  result_.info.type = ValueType::boolean;
  return true;
}

/// Of a few values, each is written back as the column has it: the longest of its spellings.
void ColumnBuilder::keep_own_spellings() {
  if (texts_.size() > most_versions) return;
  std::map<double, std::string> own;
  for (std::size_t code = 1; code < texts_.size(); ++code) {
    if (std::isnan(numbers_[code])) continue;
    std::string& kept = own[numbers_[code]];
    if (std::pair(texts_[code].size(), texts_[code]) > std::pair(kept.size(), kept))
      kept = texts_[code];
  }
  Notation& notation = result_.info.notation;
  if (own.size() > max_spellings || is_interval(result_.info.type)) return;
  notation.spellings.clear();
  for (const auto& [number, spelling] : own) {
    if (from_value(notation, number, result_.info.type) != spelling)
      notation.spellings.push_back(spelling);
  }
}

void ColumnBuilder::read_as_compact_dates() {
  const bool is_known = result_.info.notation.reading == Reading::compact_date;
  may_be_compact_dates_ = may_be_compact_dates_ && mode_ != Mode::nothing && texts_.empty() &&
                          (is_known || numbers_.size() > few_values + 1) &&
                          are_compact_dates(numbers_);
  if (!may_be_compact_dates_) return;
  for (double& number : numbers_) number = from_compact_date(number).value_or(null_number);
  result_.info.type = ValueType::date;
  result_.info.notation = {Reading::compact_date};
}

bool ColumnBuilder::try_as_quantities() {
  if (result_.info.keep_text || !result_.info.declared_labels.empty()) return false;
  const std::vector<std::string_view> values = distinct_texts();
  settle_notation(values);
  bool has_doubtful_marker = false;
  for (std::size_t code = 1; code < texts_.size(); ++code) {
    const auto number = read_quantity(texts_[code]);
    if (!number) return false;
    numbers_[code] = *number == 0 ? 0.0 : *number;
    has_doubtful_marker |= std::isnan(*number) && !marks_a_gap(texts_[code]);
  }
  const std::size_t distinct = distinct_numbers(numbers_).size();
  const ValueType type = profile_.type();
  // Among a few numbers, `None` is as likely to be a category as a gap; so is `NA` beside one.
  const bool markers_are_states =
      profile_.has_markers() && distinct <= (has_doubtful_marker ? few_values : 1);
  if (type == ValueType::text || markers_are_states) return false;
  if (type == ValueType::real && distinct <= most_versions &&
      result_.info.notation.reading == Reading::plain && !result_.info.is_variable &&
      may_be_versions(values)) {
    result_.info.doubt =
        "values such as 1.1 and 1.10 are kept apart as versions; if they are numbers, select "
        "column::float8";
    return false;
  }
  result_.info.type = type;
  for (std::size_t code = 1; is_interval(type) && code < texts_.size(); ++code) {
    if (std::isfinite(numbers_[code])) keep_spelling(numbers_[code], texts_[code]);
  }
  return true;
}

void ColumnBuilder::rank_numbers() {
  result_.numbers = distinct_numbers(numbers_);
  const auto null = static_cast<std::uint16_t>(result_.numbers.size());
  for (const double number : numbers_) {
    final_codes_.push_back(std::isnan(number) ? null : rank_in(result_.numbers, number));
  }
}

void ColumnBuilder::merge_cases() {
  rows_.resize(numbers_.size());
  std::map<std::string, std::size_t> rows_by_spelling;
  for (std::size_t code = 1; code < texts_.size(); ++code) {
    rows_by_spelling[texts_[code]] += rows_[code];
  }
  // In the order of their bytes, so the first of equally common spellings wins.
  std::map<std::string, const std::pair<const std::string, std::size_t>*> commonest;
  for (const auto& spelling : rows_by_spelling) {
    const auto*& best = commonest[fold(spelling.first)];
    if (best == nullptr || spelling.second > best->second) best = &spelling;
  }
  for (std::size_t code = 1; code < texts_.size(); ++code) {
    texts_[code] = commonest[fold(texts_[code])]->first;
  }
}

void ColumnBuilder::rank_labels() {
  texts_.resize(numbers_.size());
  for (std::size_t code = 1; code < texts_.size(); ++code) {
    if (texts_[code].empty()) texts_[code] = format_value(numbers_[code], result_.info.type);
  }
  result_.info.type = ValueType::text;
  result_.info.notation = {};
  result_.labels = sorted_distinct<std::string>({texts_.begin() + 1, texts_.end()});
  final_codes_.push_back(static_cast<std::uint16_t>(result_.labels.size()));
  for (std::size_t code = 1; code < texts_.size(); ++code) {
    final_codes_.push_back(rank_in(result_.labels, texts_[code]));
  }
}

void ColumnBuilder::finish() {
  const bool holds_text = result_.info.type == ValueType::text;
  if (mode_ == Mode::codes && long_values_ >= numbers_.size() && !result_.info.is_variable) {
    give_up("free text");
  }
  read_as_compact_dates();
  if (holds_numbers()) {
    result_.dense = true;
    if (holds_text && mode_ == Mode::numbers) result_.info.type = profile_.type();
  } else if (mode_ == Mode::codes) {
    if (result_.info.ignores_case) merge_cases();
    if (holds_text ? try_as_booleans() || try_as_quantities() : texts_.empty()) {
      if (holds_text) keep_own_spellings();
      rank_numbers();
    } else {
      rank_labels();
    }
    result_.codes = Column(final_codes_[null_code], 0);
  }
  texts_ = {};
}

std::size_t ColumnBuilder::bytes_per_row() const {
  if (mode_ != Mode::codes) return holds_numbers() ? sizeof(double) : 0;
  return Column::bytes_per_row(final_codes_[null_code]);
}

void ColumnBuilder::fill(RawColumn& column, std::size_t first_row, const ColumnBlock& block) const {
  if (holds_numbers()) {
    double* next = translate(block.narrow, numbers_.data(), &column.numbers[first_row]);
    next = translate(block.wide, numbers_.data(), next);
    std::ranges::copy(block.numbers, next);
    for (std::size_t row = 0; may_be_compact_dates_ && row < block.numbers.size(); ++row)
      next[row] = from_compact_date(next[row]).value_or(null_number);
  } else if (mode_ == Mode::codes) {
    column.codes.edit([&](auto codes) {
      translate(block.wide, final_codes_.data(),
                translate(block.narrow, final_codes_.data(), &codes[first_row]));
    });
  }
}

}  // namespace bayes
