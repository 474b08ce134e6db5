#include "storage/byte_reader.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <limits>

#include <boost/endian/conversion.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "storage/number_forms.hpp"

namespace bayes {
namespace {

template <class Value>
Value load_little(const char* bytes) {
  return boost::endian::endian_load<Value, sizeof(Value), boost::endian::order::little>(
      reinterpret_cast<const unsigned char*>(bytes));
}

}  // namespace

void throw_damaged() {
  throw Error(ErrorKind::malformed_input, "the stored model is damaged: its parts do not fit");
}

void throw_newer_release(std::string_view what) {
  throw Error(ErrorKind::unsupported,
              fmt::format("the model was made by a newer release of pg_bayes: it has a {} that "
                          "this one does not know",
                          what),
              "Install the release of pg_bayes that stored it, or a later one.");
}

std::string_view ByteReader::take(std::size_t bytes) {
  if (bytes > rest_.size()) throw_damaged();
  const std::string_view taken = rest_.substr(0, bytes);
  rest_.remove_prefix(bytes);
  return taken;
}

std::size_t ByteReader::count(std::size_t most) {
  constexpr int longest_count_bits = 56;
  std::uint64_t value = 0;
  for (int shift = 0; shift < longest_count_bits; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(take(1).front());
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80 && value <= most) return value;
    if (byte < 0x80) break;
  }
  throw_damaged();
}

std::size_t ByteReader::known_count(std::size_t most, std::string_view what) {
  const std::size_t value = count(std::numeric_limits<std::size_t>::max());
  if (value > most) throw_newer_release(what);
  return value;
}

void ByteReader::field(int& value) {
  const std::size_t folded = count(UINT_MAX);
  const auto half = static_cast<int>(folded / 2);
  value = folded % 2 == 0 ? half : ~half;
}

void ByteReader::field(double& value) {
  value = load_little<double>(take(sizeof(double)).data());
}

void ByteReader::field(std::string& text) {
  const std::string_view bytes = take(count(rest_.size()));
  require_text(bytes, context_);
  memory_.add(static_cast<double>(bytes.size()));
  text = bytes;
}

void ByteReader::read_plain(std::size_t size, std::vector<double>& numbers) {
  const char* bytes = take(size * sizeof(double)).data();
  memory_.add(static_cast<double>(size * sizeof(double)));
  numbers.reserve(size);
  for (std::size_t index = 0; index < size; context_.poll()) {
    numbers.resize(std::min(size, index + Context::steps_per_poll));
    for (; index < numbers.size(); ++index) {
      numbers[index] = load_little<double>(bytes + index * sizeof(double));
    }
  }
}

template <class Code>
void ByteReader::read_coded(std::size_t size, const std::vector<double>& palette,
                            std::vector<double>& numbers) {
  const char* bytes = take(size * sizeof(Code)).data();
  memory_.add(static_cast<double>(size * sizeof(double)));
  numbers.reserve(size);
  for (std::size_t index = 0; index < size; context_.poll()) {
    numbers.resize(std::min(size, index + Context::steps_per_poll));
    for (; index < numbers.size(); ++index) {
      const auto code = load_little<Code>(bytes + index * sizeof(Code));
      if (code >= palette.size()) throw_damaged();
      numbers[index] = palette[code];
    }
  }
}

void ByteReader::read_without_zeros(std::size_t size, std::vector<double>& numbers) {
  const std::string_view bits = take((size + CHAR_BIT - 1) / CHAR_BIT);
  std::size_t kept = 0;
  for (const std::uint8_t byte : bits) kept += std::popcount(byte);
  const Reservation scratch =
      context_.reserve(static_cast<double>(kept * sizeof(double)), "reading a stored model");
  memory_.add(static_cast<double>((size - std::min(size, kept)) * sizeof(double)));
  std::vector<double> others;
  read_numbers(kept, count(as_decimals), others);
  numbers.reserve(size);
  auto next = others.begin();
  for (std::size_t start = 0; start < size; context_.poll()) {
    numbers.resize(std::min(size, start + Context::steps_per_poll));
    for (; start < numbers.size(); start += CHAR_BIT) {
      for (std::uint8_t byte = bits[start / CHAR_BIT]; byte != 0; byte &= byte - 1) {
        const std::size_t index = start + std::countr_zero(byte);
        if (index >= size) throw_damaged();
        numbers[index] = *next++;
      }
    }
  }
}

void ByteReader::field(std::vector<double>& numbers) {
  const std::size_t size = count(CHAR_BIT * rest_.size());
  if (size == 0) return;
  const std::size_t form = count(as_decimals);
  form == without_zeros ? read_without_zeros(size, numbers) : read_numbers(size, form, numbers);
}

void ByteReader::read_decimals(std::size_t size, std::vector<double>& numbers) {
  const double scale = decimal_scales[count(decimal_scales.size() - 1)];
  if (size > rest_.size()) throw_damaged();
  memory_.add(static_cast<double>(size * sizeof(double)));
  numbers.reserve(size);
  while (numbers.size() < size) {
    context_.poll_every(numbers.size());
    int whole = 0;
    field(whole);
    numbers.push_back(whole / scale);
  }
}

void ByteReader::read_with_exceptions(std::size_t size, std::vector<double>& numbers) {
  std::vector<double> palette;
  read_plain(exception_code, palette);
  palette.push_back(0);
  const std::string_view codes = rest_.substr(0, size);
  read_coded<std::uint8_t>(size, palette, numbers);
  for (std::size_t index = 0; index < size; ++index) {
    context_.poll_every(index);
    if (static_cast<std::uint8_t>(codes[index]) == exception_code) field(numbers[index]);
  }
}

void ByteReader::read_numbers(std::size_t size, std::size_t form, std::vector<double>& numbers) {
  if (form == as_decimals) return read_decimals(size, numbers);
  if (form == with_exceptions) return read_with_exceptions(size, numbers);
  if (form > max_palette_size) throw_damaged();
  std::vector<double> palette;
  read_plain(form, palette);
  if (palette.empty()) {
    read_plain(size, numbers);
  } else if (palette.size() <= byte_palette_size) {
    read_coded<std::uint8_t>(size, palette, numbers);
  } else {
    read_coded<std::uint16_t>(size, palette, numbers);
  }
}

void ByteReader::field(Settings& settings) {
  for (std::size_t left = count(rest_.size()); left > 0; --left) {
    memory_.add(2 * sizeof(Settings::value_type));
    std::string key;
    field(key);
    if (settings.contains(key)) throw_damaged();
    field(settings[key]);
  }
}

void ByteReader::finish() const {
  if (!rest_.empty()) throw_damaged();
}

}  // namespace bayes
