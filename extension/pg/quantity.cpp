#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iterator>
#include <limits>
#include <stdexcept>

#include "pg/guard.hpp"
#include "pg/sql_value.hpp"
#include "pg/text.hpp"
#include "pg/time_datum.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// The server counts from 2000.
constexpr std::int64_t epoch_days = POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE;

double widen_as_decimal(float value) {
  if (value == std::trunc(value) && std::abs(value) < 1e7F) return value;
  std::array<char, 32> digits{};
  double wide = value;
  std::from_chars(digits.begin(), std::to_chars(digits.begin(), digits.end(), value).ptr, wide);
  return wide;
}

/// Reads the short on-disk form of numeric, which pg_upgrade keeps fixed, where one correctly
/// rounded operation gives the value. The server's own conversion prints and parses.
std::optional<double> small_numeric(std::string_view bytes) {
  static constexpr double powers[] = {1, 1e4, 1e8, 1e12, 1e16, 1e20};
  const auto word = [&](std::size_t index) {
    std::uint16_t bits = 0;
    std::memcpy(&bits, bytes.data() + index * sizeof bits, sizeof bits);
    return bits;
  };
  const unsigned header = word(0);
  const int digits = static_cast<int>(bytes.size() / 2) - 1;
  if ((header & 0xC000U) != 0x8000U || digits > 4) return std::nullopt;
  std::int64_t mantissa = 0;
  for (int digit = 1; digit <= digits; ++digit) mantissa = mantissa * 10'000 + word(digit);
  const int weight = static_cast<int>(header & 0x3FU) - static_cast<int>(header & 0x40U);
  const int exponent = weight + 1 - digits;
  if (mantissa >= std::int64_t{1} << 53 || std::abs(exponent) >= std::ssize(powers)) return {};
  const auto whole = static_cast<double>((header & 0x2000U) != 0 ? -mantissa : mantissa);
  return exponent < 0 ? whole / powers[-exponent] : whole * powers[exponent];
}

double numeric_quantity(Datum value) {
  if (const auto small = small_numeric(bytes_of(value))) return *small;
  return DatumGetFloat8(
      guarded([&] { return DirectFunctionCall1(numeric_float8_no_overflow, value); }));
}

template <class Integer>
Integer round_within(double value, Integer lowest = std::numeric_limits<Integer>::min(),
                     Integer highest = std::numeric_limits<Integer>::max()) {
  value = std::round(value);
  if (!(value > static_cast<double>(lowest))) return lowest;
  return value >= static_cast<double>(highest) ? highest : static_cast<Integer>(value);
}

}  // namespace

std::optional<double> plain_quantity_of(Datum value, unsigned type) {
  switch (type) {
    case BOOLOID:
      return DatumGetBool(value) ? 1 : 0;
    case INT2OID:
      return DatumGetInt16(value);
    case INT4OID:
      return DatumGetInt32(value);
    case INT8OID:
      return static_cast<double>(DatumGetInt64(value));
    case FLOAT4OID:
      return widen_as_decimal(DatumGetFloat4(value));
    case FLOAT8OID:
      return DatumGetFloat8(value);
    case NUMERICOID:
      return small_numeric(bytes_of(value));
    case DATEOID: {
      const DateADT date = DatumGetDateADT(value);
      if (DATE_NOT_FINITE(date)) return date < 0 ? -infinity : infinity;
      return static_cast<double>(date + epoch_days) * seconds_per_day;
    }
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      if (const auto moment = read_timestamp(value)) return seconds_of(*moment);
      return DatumGetTimestamp(value) < 0 ? -infinity : infinity;
    case TIMEOID:
      return seconds_of(Duration{.microseconds = DatumGetTimeADT(value)});
    case INTERVALOID:
      if (const auto duration = read_interval(value)) return seconds_of(*duration);
      return DatumGetIntervalP(value)->month < 0 ? -infinity : infinity;
    default:
      return std::nullopt;
  }
}

double quantity_of(Datum value, unsigned type) {
  if (type == NUMERICOID) return numeric_quantity(value);
  if (type == MONEYOID)
    return numeric_quantity(guarded([&] { return DirectFunctionCall1(cash_numeric, value); }));
  return plain_quantity_of(value, type).value();
}

std::optional<double> money_spelt_as(std::string_view text) {
  // The server's own reader raises an error for other text. Under any locale the digits are the
  // amount in its smallest unit, so it is enough to see whether that is written alike.
  constexpr std::size_t longest = 100;
  if (text.size() > longest) return std::nullopt;
  std::string digits = "-";
  std::ranges::copy_if(text, std::back_inserter(digits),
                       [](char letter) { return letter >= '0' && letter <= '9'; });
  for (const int start : {1, 0}) {
    int64 units = 0;
    if (std::from_chars(digits.data() + start, digits.data() + digits.size(), units).ec !=
        std::errc())
      continue;
    const Datum money = Int64GetDatum(units);
    const char* written =
        guarded([&] { return DatumGetCString(DirectFunctionCall1(cash_out, money)); });
    if (trim(to_utf8(written)) == trim(text)) return quantity_of(money, MONEYOID);
  }
  return std::nullopt;
}

Datum make_quantity(double value, unsigned type) {
  switch (type) {
    case BOOLOID:
      return BoolGetDatum(value != 0);
    case INT2OID:
      return Int16GetDatum(round_within<int16>(value));
    case INT4OID:
      return Int32GetDatum(round_within<int32>(value));
    case INT8OID:
      return Int64GetDatum(round_within<int64>(value));
    case FLOAT4OID: {
      constexpr double largest = std::numeric_limits<float>::max();
      return Float4GetDatum(
          static_cast<float>(std::isinf(value) ? value : std::clamp(value, -largest, largest)));
    }
    case FLOAT8OID:
      return Float8GetDatum(value);
    case NUMERICOID: {
      const char* digits = to_server_string(format_value(value, ValueType::real));
      return guarded([&] {
        return DirectFunctionCall3(numeric_in, CStringGetDatum(digits), 0, Int32GetDatum(-1));
      });
    }
    case MONEYOID: {
      const Datum number = make_quantity(value, NUMERICOID);
      return guarded([&] { return DirectFunctionCall1(numeric_cash, number); });
    }
    case DATEOID:
      if (std::isinf(value)) return DateADTGetDatum(value < 0 ? DATEVAL_NOBEGIN : DATEVAL_NOEND);
      return DateADTGetDatum(round_within<int32>(std::floor(value / seconds_per_day) - epoch_days,
                                                 DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE,
                                                 DATE_END_JULIAN - POSTGRES_EPOCH_JDATE - 1));
    case TIMESTAMPOID:
    case TIMESTAMPTZOID:
      if (std::isinf(value)) return TimestampGetDatum(value < 0 ? DT_NOBEGIN : DT_NOEND);
      return make_timestamp(moment_at(value));
    case TIMEOID:
      return TimeADTGetDatum(
          round_within<int64>(value * microseconds_per_second, 0, USECS_PER_DAY));
    case INTERVALOID:
      return make_interval(value, Counting::days);
    default:
      throw std::logic_error("the type holds no quantities");
  }
}

}  // namespace bayes::pg
