#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pg/cell.hpp"
#include "schema/value.hpp"

namespace bayes::pg {

// All of these guard their own server calls, and may allocate in the current memory context.

/// A value of a built-in boolean, numeric, date, time or interval type, on `ValueType`'s scale. A
/// `real` is the double nearest to its decimal spelling, so that 0.1 is 0.1 in every type.
double quantity_of(Datum value, unsigned type);
/// The same where that takes no call to the server, so on any thread. The value is not toasted.
std::optional<double> plain_quantity_of(Datum value, unsigned type);
/// The nearest value of such a type, within its range.
Datum make_quantity(double value, unsigned type);

/// The amount of the `money` value that this session writes as `text`, if there is one.
std::optional<double> money_spelt_as(std::string_view text);

/// A number, or else text: whole numbers too long for a double keep their digits as text.
struct SqlValue {
  double number = 0;
  std::optional<std::string_view> text{};
};

/// How values of one SQL type, or of a domain over it, are read and made.
class SqlType {
 public:
  explicit SqlType(unsigned type, std::int32_t modifier = -1);

  ValueType value_type() const { return value_type_; }
  /// Beneath any domains.
  unsigned base_type() const { return base_type_; }
  /// The server's `typlen` and `typbyval`.
  int length() const { return length_; }
  bool by_value() const { return by_value_; }
  /// Whether its bytes are its text, in the database's encoding.
  bool is_string() const;
  bool is_uuid() const;
  /// False for a domain that is NOT NULL.
  bool allows_null() const;
  /// False for arrays, JSON and the like, which are read through their output function.
  bool is_scalar() const { return scalar_; }
  /// Whether values that differ only in case are equal: in citext, or under such a collation.
  bool ignores_case(unsigned collation) const;
  std::string name() const;
  /// An enum's labels, in their order; else none.
  std::vector<std::string> enum_labels() const;

  SqlValue read(Datum value) const;
  /// The value as a label: exact, and the same under any settings.
  std::string spell(Datum value) const;
  /// As the server prints it, in the current memory context.
  std::string_view print(Datum value) const;
  /// Whether the value is an interval with months or years.
  bool counts_months(Datum value) const;

  /// The nearest value that the type and its modifier hold; a text type gets `format_value` as
  /// `spelling`. A domain's constraints may refuse it.
  Datum from_number(double value, ValueType spelling) const;
  /// A timestamp or interval exactly as `label` spells it; none for other types and labels, and
  /// when the type's modifier would change it.
  std::optional<Datum> from_time_label(std::string_view label) const;
  /// Through the type's input function, which may refuse it.
  Datum from_text(std::string_view text) const;

 private:
  Datum within_domain(Datum value) const;

  unsigned type_;
  unsigned base_type_;
  std::int32_t modifier_;
  std::int32_t base_modifier_;
  ValueType value_type_;
  std::int16_t length_ = 0;
  bool by_value_ = false;
  bool scalar_ = true;
};

}  // namespace bayes::pg
