#include "learning/prepare/column_options.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace bayes {
namespace {

constexpr int most_hidden_states = 1000;

enum class OptionKey { kind, cuts, method, bins, null, states, prior, distribution, hidden };

constexpr Choice<OptionKey> option_keys[] = {
    {"kind", OptionKey::kind},     {"cuts", OptionKey::cuts},
    {"method", OptionKey::method}, {"bins", OptionKey::bins},
    {"null", OptionKey::null},     {"states", OptionKey::states},
    {"prior", OptionKey::prior},   {"distribution", OptionKey::distribution},
    {"hidden", OptionKey::hidden}};

constexpr Choice<bool> null_treatments[] = {{"state", true}, {"missing", false}};
constexpr Choice<VariableKind> column_kinds[] = {{"category", VariableKind::category},
                                                 {"binned", VariableKind::binned},
                                                 {"continuous", VariableKind::continuous}};

/// One key's value, read with errors that name its place.
struct OptionValue {
  const nlohmann::json& json;
  std::string place;

  void require(bool holds, std::string_view expected) const {
    if (!holds)
      throw Error(ErrorKind::invalid_argument, fmt::format("{} must be {}", place, expected));
  }

  std::string word() const {
    require(json.is_string(), "a string");
    return json.get<std::string>();
  }

  int count(int lowest, int highest) const {
    require(json.is_number_integer(), "a whole number");
    return static_cast<int>(require_range(place, json.get<double>(), lowest, highest));
  }

  std::vector<Setting> list() const {
    require(json.is_array(), "an array");
    std::vector<Setting> items;
    for (const auto& item : json) {
      require(item.is_primitive() && !item.is_null(), "an array of strings or numbers");
      if (item.is_number()) {
        items.emplace_back(item.get<double>());
      } else {
        items.emplace_back(item.is_string() ? item.get<std::string>() : item.dump());
      }
    }
    return items;
  }

  std::vector<std::string> labels() const {
    std::vector<std::string> labels;
    for (const Setting& item : list()) {
      const auto* number = std::get_if<double>(&item);
      labels.emplace_back(number != nullptr ? format_value(*number, ValueType::real)
                                            : std::string(trim(std::get<std::string>(item))));
    }
    require(!labels.empty(), "an array of at least one state");
    return labels;
  }

  std::vector<std::pair<std::string, double>> pseudo_counts() const {
    require(json.is_object(), "an object from states to pseudo-counts");
    std::vector<std::pair<std::string, double>> counts;
    for (const auto& [state, count] : json.items()) {
      require(count.is_number(), "an object from states to pseudo-counts");
      counts.emplace_back(state, require_range(place, count.get<double>(), 0, max_pseudo_count));
    }
    return counts;
  }
};

void apply_key(ColumnOptions& asked, OptionKey key, const OptionValue& value, int& hidden_states) {
  switch (key) {
    case OptionKey::kind:
      asked.kind = choose("kind", value.word(), column_kinds);
      break;
    case OptionKey::cuts:
      asked.cuts = value.list();
      break;
    case OptionKey::method:
      asked.method = choose("method", value.word(), cut_methods);
      break;
    case OptionKey::bins:
      asked.bins = value.count(1, max_bins);
      break;
    case OptionKey::null:
      asked.null_is_state = choose("treatment of NULL", value.word(), null_treatments);
      break;
    case OptionKey::states:
      asked.states = value.labels();
      break;
    case OptionKey::prior:
      asked.parameters.prior = value.pseudo_counts();
      break;
    case OptionKey::distribution:
      asked.parameters.distribution = choose("distribution", value.word(), distribution_kinds);
      break;
    case OptionKey::hidden:
      hidden_states = value.count(1, most_hidden_states);
  }
}

ColumnOptions read_entry(const std::string& name, const nlohmann::json& object) {
  const OptionValue whole{object, fmt::format("the entry for {} in variables", quote(name))};
  whole.require(object.is_object(), "a JSON object");
  ColumnOptions asked{.name = name};
  int hidden_states = 0;
  for (const auto& [key, json] : object.items()) {
    apply_key(asked, choose("key", key, option_keys),
              {json, fmt::format("{} of variable {}", quote(key), quote(name))}, hidden_states);
  }
  whole.require(!asked.cuts || (!asked.method && !asked.bins), "either cuts, or a method and bins");
  whole.require(
      asked.kind != VariableKind::continuous || (!asked.fixes_bins() && asked.states.empty()),
      "either continuous, or given bins or states");
  whole.require(!asked.fixes_bins() || asked.kind != VariableKind::category,
                "either a category or binned");
  whole.require(asked.states.empty() || asked.cuts ||
                    (!asked.fixes_bins() && asked.kind != VariableKind::binned),
                "given cuts before its bins can be named");
  whole.require(
      asked.states.empty() || !asked.cuts || asked.states.size() == asked.cuts->size() + 1,
      "given one more state than cuts");
  if (hidden_states > 0) {
    whole.require(!asked.kind && !asked.fixes_bins() && !asked.null_is_state,
                  "either hidden or a column");
    whole.require(asked.states.empty() || std::ssize(asked.states) == hidden_states,
                  "given one name for each hidden state");
    asked.kind = VariableKind::hidden;
    while (std::ssize(asked.states) < hidden_states) {
      asked.states.push_back(std::to_string(asked.states.size() + 1));
    }
  } else if (asked.fixes_bins()) {
    asked.kind = VariableKind::binned;
  } else if (!asked.states.empty()) {
    asked.kind = VariableKind::category;
  }
  return asked;
}

}  // namespace

std::vector<ColumnOptions> read_column_options(std::string_view json) {
  const auto document = nlohmann::json::parse(json, nullptr, false);
  OptionValue{document, "argument \"variables\""}.require(document.is_object(),
                                                          "a JSON object with a key per column");
  std::vector<ColumnOptions> by_column;
  for (const auto& [name, object] : document.items()) by_column.push_back(read_entry(name, object));
  return by_column;
}

}  // namespace bayes
