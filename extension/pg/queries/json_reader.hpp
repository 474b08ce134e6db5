#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "pg/cell.hpp"

struct JsonbContainer;

namespace bayes::pg {

/// A view of a jsonb value, valid as long as the current memory context. Text is UTF-8.
struct JsonValue {
  enum class Kind : std::uint8_t { null, boolean, number, text, array, object };

  Kind kind = Kind::null;
  /// Its key, in an object.
  std::string_view key{};
  std::string_view text{};
  /// A boolean is 0 or 1.
  double number = 0;
  /// A number as a `numeric`.
  Datum numeric = 0;
  JsonbContainer* container = nullptr;
};

JsonValue read_json(Datum jsonb);

/// The members of an object or the elements of an array.
std::vector<JsonValue> json_members(const JsonValue& value);

/// A number with all its digits.
std::string_view json_digits(const JsonValue& number);

}  // namespace bayes::pg
