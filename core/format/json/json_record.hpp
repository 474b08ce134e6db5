#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "base/members.hpp"
#include "format/json/json_document.hpp"

namespace bayes {

/// Reads a number, a text, a choice, a record, or a list or option of those, as the JSON writer
/// writes it. A member that is left out keeps its default.
template <class Type>
void read_json_value(Json json, Type& value) {
  if constexpr (Record<Type>) {
    std::array<std::string_view, member_count<Type>> keys;
    std::ranges::copy(Type::member_names, keys.begin());
    json.allow_keys(keys);
    for_each_member(value, [&](const char* name, auto& member) {
      if (const std::optional<Json> found = json.find(name)) read_json_value(*found, member);
    });
  } else if constexpr (is_instance_of<Type, std::optional>) {
    read_json_value(json, value.emplace());
  } else if constexpr (std::is_same_v<Type, std::string>) {
    value = json.string();
  } else if constexpr (std::is_enum_v<Type>) {
    value = json.choice(choices_of(value));
  } else if constexpr (std::is_same_v<Type, std::vector<double>>) {
    value = json.numbers();
  } else if constexpr (is_instance_of<Type, std::vector>) {
    value = json.room_for_items<typename Type::value_type>();
    for (const Json item : json.items()) read_json_value(item, value.emplace_back());
  } else {
    const double number = json.number();
    if (std::is_integral_v<Type> &&
        (number != std::trunc(number) || number < std::numeric_limits<Type>::lowest() ||
         number >= std::ldexp(1, std::numeric_limits<Type>::digits))) {
      json.fail("a whole number is needed here");
    }
    value = static_cast<Type>(number);
  }
}

}  // namespace bayes
