#pragma once

#include <optional>
#include <string_view>

#include "schema/value.hpp"

namespace bayes {

/// Finds out whether a text column holds only numbers, only dates or only intervals. The verdict
/// does not depend on the order of the values.
class TextProfile {
 public:
  /// Takes in a trimmed value that is not NULL. Returns its quantity, NaN for a marker such as
  /// `NA`, and nothing once the column has shown itself to be plain text.
  std::optional<double> read(std::string_view text);

  ValueType type() const;
  bool has_markers() const { return has_markers_; }

 private:
  /// `real`, `timestamp` or `interval` as far as known; `text` is final.
  std::optional<ValueType> scale_;
  bool has_fractions_ = false;
  bool has_months_ = false;
  bool has_markers_ = false;
};

}  // namespace bayes
