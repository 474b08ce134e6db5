#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace bayes {

using Setting = std::variant<bool, double, std::string>;
using Settings = std::map<std::string, Setting, std::less<>>;

/// An `options` argument. Each reader checks its value's type and range; after all have read their
/// keys, `reject_unknown` refuses the rest.
class Options {
 public:
  explicit Options(Settings settings = {}) : settings_(std::move(settings)) {}

  std::optional<double> number(std::string_view key, double lowest, double highest);
  std::optional<std::int64_t> integer(std::string_view key, std::int64_t lowest,
                                      std::int64_t highest);
  std::optional<bool> boolean(std::string_view key);
  std::optional<std::string> text(std::string_view key);

  void reject_unknown() const;
  const Settings& settings() const { return settings_; }

 private:
  template <class Value>
  std::optional<Value> read(std::string_view key, std::string_view expected);

  Settings settings_;
  std::vector<std::string> known_;
};

/// Returns `value`, or throws `invalid_argument` naming it when it is outside the range or NaN.
double require_range(std::string_view name, double value, double lowest, double highest);

}  // namespace bayes
