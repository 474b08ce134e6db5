#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

// A record is a plain struct that names its members, in their order:
//
//     struct Arc {
//       static constexpr const char* member_names[] = {"parent", "child"};
//       VariableId parent;
//       VariableId child;
//     };
//
// Storing, measuring and plain JSON are written once for all records. A record that gains a member
// stops compiling until it is named, and from then on none of those can miss it. Code that spells a
// record out by hand asserts its `member_count`.

namespace bayes {

template <class Type>
concept Record = requires {
  std::remove_cvref_t<Type>::member_names;
};

template <Record Type>
inline constexpr std::size_t member_count = std::size(std::remove_cvref_t<Type>::member_names);

/// References to all the members.
template <Record Type>
auto members_of(Type& record) {
// C++20 cannot bind a pack of members, so each count needs a case of its own.
#define BAYES_BIND(count, ...)                   \
  if constexpr (member_count<Type> == (count)) { \
    auto& [__VA_ARGS__] = record;                \
    return std::tie(__VA_ARGS__);                \
  }
  BAYES_BIND(1, a)
  BAYES_BIND(2, a, b)
  BAYES_BIND(3, a, b, c)
  BAYES_BIND(4, a, b, c, d)
  BAYES_BIND(5, a, b, c, d, e)
  BAYES_BIND(6, a, b, c, d, e, f)
  BAYES_BIND(7, a, b, c, d, e, f, g)
  BAYES_BIND(8, a, b, c, d, e, f, g, h)
  BAYES_BIND(9, a, b, c, d, e, f, g, h, i)
  BAYES_BIND(10, a, b, c, d, e, f, g, h, i, j)
  BAYES_BIND(11, a, b, c, d, e, f, g, h, i, j, k)
  BAYES_BIND(12, a, b, c, d, e, f, g, h, i, j, k, l)
#undef BAYES_BIND
  static_assert(member_count<Type> <= 12, "add a longer binding");
}

/// Calls `visit(name, member)` for each, in order.
template <Record Type, class Visit>
void for_each_member(Type& record, Visit visit) {
  const char* const* name = std::remove_const_t<Type>::member_names;
  std::apply([&](auto&... members) { (visit(*name++, members), ...); }, members_of(record));
}

template <class Type, template <class...> class Template>
inline constexpr bool is_instance_of = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance_of<Template<Arguments...>, Template> = true;

/// Calls `visit` with each string and each list that a value holds, at any depth.
template <class Type, class Visit>
void for_each_buffer(const Type& value, const Visit& visit) {
  const auto descend = [&](const auto& inner) { for_each_buffer(inner, visit); };
  if constexpr (Record<Type>) {
    for_each_member(value, [&](const char* /*name*/, const auto& member) { descend(member); });
  } else if constexpr (is_instance_of<Type, std::variant>) {
    std::visit(descend, value);
  } else if constexpr (is_instance_of<Type, std::optional>) {
    if (value) descend(*value);
  } else if constexpr (is_instance_of<Type, std::pair>) {
    descend(value.first);
    descend(value.second);
  } else if constexpr (!std::is_scalar_v<Type>) {
    visit(value);
    if constexpr (!std::is_scalar_v<typename Type::value_type>) {
      for (const auto& item : value) descend(item);
    }
  }
}

/// What a value holds beyond its own `sizeof`.
template <class Type>
std::size_t heap_bytes(const Type& value) {
  std::size_t bytes = 0;
  for_each_buffer(value, [&]<class Buffer>(const Buffer& buffer) {
    bytes += buffer.size() * sizeof(typename Buffer::value_type);
  });
  return bytes;
}

}  // namespace bayes
