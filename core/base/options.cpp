#include "base/options.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/names.hpp"

namespace bayes {

template <class Value>
std::optional<Value> Options::read(std::string_view key, std::string_view expected) {
  if (std::ranges::find(known_, key) == known_.end()) known_.emplace_back(key);
  const auto found = settings_.find(key);
  if (found == settings_.end()) return std::nullopt;
  if (const auto* value = std::get_if<Value>(&found->second)) return *value;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("option {} must be {}", quote(key), expected));
}

std::optional<double> Options::number(std::string_view key, double lowest, double highest) {
  const auto value = read<double>(key, "a number");
  if (value) require_range("option " + quote(key), *value, lowest, highest);
  return value;
}

std::optional<std::int64_t> Options::integer(std::string_view key, std::int64_t lowest,
                                             std::int64_t highest) {
  const auto value = number(key, static_cast<double>(lowest), static_cast<double>(highest));
  if (!value) return std::nullopt;
  if (*value != std::floor(*value)) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("option {} must be a whole number, not {}", quote(key), *value));
  }
  // The largest integers round up as doubles, past what converts back.
  return *value >= static_cast<double>(highest) ? highest : static_cast<std::int64_t>(*value);
}

std::optional<bool> Options::boolean(std::string_view key) {
  return read<bool>(key, "true or false");
}

std::optional<std::string> Options::text(std::string_view key) {
  return read<std::string>(key, "a string");
}

void Options::reject_unknown() const {
  for (const auto& [key, value] : settings_) {
    if (std::ranges::find(known_, key) != known_.end()) continue;
    throw Error(ErrorKind::invalid_argument, fmt::format("unknown option {}", quote(key)),
                known_.empty() ? "This call takes no options." : suggest(key, known_));
  }
}

double require_range(std::string_view name, double value, double lowest, double highest) {
  if (value >= lowest && value <= highest) return value;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("{} must be between {} and {}, not {}", name, lowest, highest, value));
}

}  // namespace bayes
