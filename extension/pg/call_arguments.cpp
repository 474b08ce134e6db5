#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/random.hpp"
#include "pg/call.hpp"
#include "pg/call_site.hpp"
#include "pg/guard.hpp"
#include "pg/sql_value.hpp"
#include "pg/text.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

#if PG_VERSION_NUM >= 170000
constexpr Oid random_function = F_RANDOM_;
#else
constexpr Oid random_function = F_RANDOM;
#endif

std::span<const Datum> array_elements(Datum value, std::string_view name) {
  constexpr int most = 1'000'000;
  Datum* elements = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  guarded([&] {
    ArrayType* array = DatumGetArrayTypeP(value);
    count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    if (count > most) return;
    int16 length = 0;
    bool by_value = false;
    char alignment = 0;
    get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
    deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment, &elements, &nulls,
                      &count);
  });
  if (count > most) {
    throw Error(ErrorKind::limit_exceeded,
                fmt::format("argument {} has over {} elements", quote(name), most));
  }
  if (std::find(nulls, nulls + count, true) != nulls + count) {
    throw Error(ErrorKind::null_argument,
                fmt::format("argument {} must not contain NULL", quote(name)));
  }
  return {elements, static_cast<std::size_t>(count)};
}

/// Bounds the time that a jsonb argument's printing and parsing take between interrupts.
Jsonb* bounded_jsonb(Datum value, std::string_view name) {
  constexpr std::size_t most_bytes = 64 << 20;
  if (guarded([&] { return toast_raw_datum_size(value); }) > most_bytes) {
    throw Error(ErrorKind::limit_exceeded, fmt::format("argument {} is over 64 MB", quote(name)));
  }
  return guarded([&] { return DatumGetJsonbP(value); });
}

std::string_view string_of(const JsonbValue& value) {
  return to_utf8({value.val.string.val, static_cast<std::size_t>(value.val.string.len)});
}

}  // namespace

int Call::position(std::string_view name) const {
  const auto found = std::ranges::find(site_.arguments, name, &CallSite::Argument::name);
  return found == site_.arguments.end() ? -1 : static_cast<int>(found - site_.arguments.begin());
}

bool Call::has(std::string_view name) const {
  const int index = position(name);
  return index >= 0 && !info_->args[index].isnull;
}

Datum Call::datum(std::string_view name) const {
  const int index = position(name);
  if (index >= 0 && !info_->args[index].isnull) return info_->args[index].value;
  throw Error(ErrorKind::null_argument, fmt::format("argument {} must not be NULL", quote(name)));
}

unsigned Call::argument_type(std::string_view name) const {
  const Oid passed = guarded([&] { return get_fn_expr_argtype(info_->flinfo, position(name)); });
  return passed != InvalidOid ? passed : site_.arguments[position(name)].type;
}

std::string Call::text(std::string_view name) const {
  const Datum value = datum(name);
  if (site_.arguments[position(name)].type != JSONBOID) return std::string(text_of(value));
  Jsonb* json = bounded_jsonb(value, name);
  return std::string(to_utf8(guarded([&] { return JsonbToCString(nullptr, &json->root, -1); })));
}

std::optional<std::string> Call::optional_text(std::string_view name) const {
  return has(name) ? std::optional(text(name)) : std::nullopt;
}

std::vector<std::string> Call::texts(std::string_view name) const {
  std::vector<std::string> texts;
  for (const Datum element : array_elements(datum(name), name))
    texts.emplace_back(text_of(element));
  return texts;
}

std::optional<std::vector<std::string>> Call::optional_texts(std::string_view name) const {
  return has(name) ? std::optional(texts(name)) : std::nullopt;
}

double Call::number(std::string_view name) const {
  const Datum value = datum(name);
  return quantity_of(value, site_.arguments[position(name)].type);
}

std::optional<double> Call::optional_number(std::string_view name) const {
  return has(name) ? std::optional(number(name)) : std::nullopt;
}

std::vector<double> Call::numbers(std::string_view name) const {
  std::vector<double> numbers;
  for (const Datum element : array_elements(datum(name), name)) {
    numbers.push_back(DatumGetFloat8(element));
  }
  return numbers;
}

std::int64_t Call::integer(std::string_view name) const {
  const Datum value = datum(name);
  return site_.arguments[position(name)].type == INT8OID ? DatumGetInt64(value)
                                                         : DatumGetInt32(value);
}

std::optional<std::int64_t> Call::optional_integer(std::string_view name) const {
  return has(name) ? std::optional(integer(name)) : std::nullopt;
}

bool Call::flag(std::string_view name) const {
  return has(name) && DatumGetBool(datum(name));
}

TableId Call::table(std::string_view name) const {
  return TableId{DatumGetObjectId(datum(name))};
}

Options Call::options() const {
  constexpr unsigned most_keys = 1000;
  if (!has("options")) return Options();
  Jsonb* json = bounded_jsonb(datum("options"), "options");
  if (!JB_ROOT_IS_OBJECT(json) || JB_ROOT_COUNT(json) > most_keys) {
    throw Error(ErrorKind::invalid_argument, "options must be a JSON object of a few keys");
  }
  Settings settings;
  JsonbIterator* iterator = guarded([&] { return JsonbIteratorInit(&json->root); });
  JsonbValue value;
  const auto next = [&] {
    return guarded([&] { return JsonbIteratorNext(&iterator, &value, true); });
  };
  next();
  while (next() == WJB_KEY) {
    const std::string key(string_of(value));
    next();
    if (value.type == jbvBool) {
      settings[key] = value.val.boolean;
    } else if (value.type == jbvNumeric) {
      settings[key] = quantity_of(NumericGetDatum(value.val.numeric), NUMERICOID);
    } else if (value.type == jbvString) {
      settings[key] = std::string(string_of(value));
    } else if (value.type != jbvNull) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("option {} must be a number, a string or a boolean", quote(key)));
    }
  }
  return Options(std::move(settings));
}

std::uint64_t Call::seed_or_random() const {
  if (has("seed")) return integer("seed");
  const double draw = DatumGetFloat8(guarded([] { return OidFunctionCall0(random_function); }));
  return scramble(static_cast<std::uint64_t>(draw * 0x1p53));
}

}  // namespace bayes::pg
