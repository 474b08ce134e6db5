#include "storage/byte_stream.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include <boost/endian/conversion.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include "base/error.hpp"

namespace bayes {
namespace {

constexpr std::size_t byte_palette_size = 1 << 8;
constexpr std::size_t max_palette_size = 1 << 16;
/// In place of a palette's size: a bit for each number follows, and then those that are not 0.
constexpr std::size_t without_zeros = max_palette_size + 1;
/// Likewise: the commonest numbers follow, a byte for each number, and then the uncommon ones.
constexpr std::size_t with_exceptions = max_palette_size + 2;
/// Likewise: a count of decimal places follows, and then each number as a whole one.
constexpr std::size_t as_decimals = max_palette_size + 3;
constexpr std::uint8_t exception_code = byte_palette_size - 1;
constexpr std::array<double, 5> decimal_scales{1, 10, 100, 1000, 10'000};
/// Shorter lists would save less than that mark and the bits cost.
constexpr std::size_t fewest_omitted_zeros = 16;
constexpr std::size_t numbers_per_poll = 1 << 16;

template <class Value>
Value load_little(const char* bytes) {
  return boost::endian::endian_load<Value, sizeof(Value), boost::endian::order::little>(
      reinterpret_cast<const unsigned char*>(bytes));
}

template <class Value>
void store_little(char* bytes, Value value) {
  boost::endian::endian_store<Value, sizeof(Value), boost::endian::order::little>(
      reinterpret_cast<unsigned char*>(bytes), value);
}

/// Minus zero keeps its sign, and so is not one.
bool is_plain_zero(double number) {
  return std::bit_cast<std::uint64_t>(number) == 0;
}

/// Numbers as positions in a list of their distinct values.
struct CodedNumbers {
  std::vector<double> palette;
  std::vector<std::uint16_t> codes;
};

/// Written tables and counts repeat a few values. Gives no palette where one would save nothing.
CodedNumbers code_numbers(const std::vector<double>& numbers, Context& context) {
  const std::size_t most = std::min(max_palette_size, numbers.size() * 3 / 4);
  CodedNumbers coded;
  coded.codes.reserve(numbers.size());
  boost::unordered_flat_map<std::uint64_t, std::uint16_t> positions;
  for (const double number : numbers) {
    context.poll_every(coded.codes.size());
    const auto [entry, is_new] = positions.try_emplace(
        std::bit_cast<std::uint64_t>(number), static_cast<std::uint16_t>(coded.palette.size()));
    if (is_new) {
      if (coded.palette.size() == most) return {};
      coded.palette.push_back(number);
    }
    coded.codes.push_back(entry->second);
  }
  return coded;
}

/// The commonest numbers in a byte each, and the others apart.
struct CommonNumbers {
  std::vector<double> palette;
  std::vector<std::uint8_t> codes;
  std::vector<double> exceptions;
};

CommonNumbers keep_commonest(const CodedNumbers& coded) {
  std::vector<std::size_t> uses(coded.palette.size());
  for (const std::uint16_t code : coded.codes) ++uses[code];
  std::vector<std::uint16_t> ranked(uses.size());
  std::iota(ranked.begin(), ranked.end(), 0);
  std::ranges::stable_sort(ranked, std::greater(), [&](std::uint16_t code) { return uses[code]; });
  CommonNumbers common;
  std::vector<std::uint8_t> short_codes(uses.size(), exception_code);
  std::size_t exceptions = coded.codes.size();
  for (std::uint8_t rank = 0; rank < exception_code; ++rank) {
    short_codes[ranked[rank]] = rank;
    common.palette.push_back(coded.palette[ranked[rank]]);
    exceptions -= uses[ranked[rank]];
  }
  const std::size_t saved = coded.codes.size() + sizeof(double) * (uses.size() - exception_code);
  if (sizeof(double) * exceptions >= saved) return {};
  common.codes.reserve(coded.codes.size());
  common.exceptions.reserve(exceptions);
  for (const std::uint16_t code : coded.codes) {
    common.codes.push_back(short_codes[code]);
    if (short_codes[code] == exception_code) common.exceptions.push_back(coded.palette[code]);
  }
  return common;
}

/// The fewest decimal places with which every number is an `int`, and reads back bit for bit.
std::optional<std::size_t> decimal_places(const std::vector<double>& numbers) {
  for (std::size_t places = 0; places < decimal_scales.size(); ++places) {
    const auto reads_back = [scale = decimal_scales[places]](double number) {
      return std::abs(number) * scale < INT_MAX &&
             std::bit_cast<std::uint64_t>(static_cast<double>(std::lround(number * scale)) /
                                          scale) == std::bit_cast<std::uint64_t>(number);
    };
    if (std::ranges::all_of(numbers, reads_back)) return places;
  }
  return std::nullopt;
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

ByteWriter::ByteWriter(std::size_t header_bytes, Context& context)
    : context_(context), memory_(context, "storing a model"), bytes_(header_bytes, '\0') {}

void ByteWriter::count(std::size_t value) {
  memory_.add(sizeof(value));
  for (; value >= 0x80; value >>= 7) bytes_.push_back(static_cast<char>(value | 0x80));
  bytes_.push_back(static_cast<char>(value));
}

void ByteWriter::move_length_to(std::size_t start) {
  const std::size_t end = bytes_.size();
  count(end - start);
  const std::string length = bytes_.substr(end);
  bytes_.resize(end);
  bytes_.insert(start, length);
}

template <class Value>
void ByteWriter::append(std::span<const Value> values) {
  // A growing string holds its old and its new buffer at once.
  memory_.add(2.0 * static_cast<double>(values.size_bytes()));
  while (!values.empty()) {
    const auto piece = values.first(std::min(values.size(), numbers_per_poll));
    std::size_t position = bytes_.size();
    bytes_.resize(position + piece.size_bytes());
    for (const Value value : piece) {
      store_little(&bytes_[position], value);
      position += sizeof(Value);
    }
    values = values.subspan(piece.size());
    context_.poll();
  }
}

void ByteWriter::field(int value) {
  count(value < 0 ? 2 * static_cast<std::size_t>(~value) + 1 : 2 * static_cast<std::size_t>(value));
}

void ByteWriter::field(double value) {
  // NaNs differ in their bits from one platform to another, and not at all in the text form.
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  append<double>({&value, 1});
}

void ByteWriter::field(const std::string& text) {
  require_text(text, context_);
  count(text.size());
  append<char>(text);
}

void ByteWriter::field(const std::vector<double>& numbers) {
  count(numbers.size());
  if (numbers.empty()) return;
  const std::size_t zeros = std::ranges::count_if(numbers, is_plain_zero);
  if (zeros < std::max(fewest_omitted_zeros, numbers.size() / 2)) return append_numbers(numbers);

  const std::size_t bit_bytes = (numbers.size() + CHAR_BIT - 1) / CHAR_BIT;
  const Reservation scratch =
      context_.reserve(static_cast<double>((numbers.size() - zeros) * sizeof(double) + bit_bytes),
                       "storing a model");
  std::vector<std::uint8_t> bits(bit_bytes);
  std::vector<double> others;
  others.reserve(numbers.size() - zeros);
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    context_.poll_every(index);
    if (is_plain_zero(numbers[index])) continue;
    bits[index / CHAR_BIT] |= 1U << index % CHAR_BIT;
    others.push_back(numbers[index]);
  }
  count(without_zeros);
  append<std::uint8_t>(bits);
  append_numbers(others);
}

void ByteWriter::append_numbers(const std::vector<double>& numbers) {
  const Reservation scratch =
      context_.reserve(6.0 * static_cast<double>(numbers.size()), "storing a model");
  const CodedNumbers coded = code_numbers(numbers, context_);
  const bool are_repeated = !coded.palette.empty() && 8 * coded.palette.size() < numbers.size();
  if (const auto places = are_repeated ? std::nullopt : decimal_places(numbers);
      places && numbers.size() > 1) {
    count(as_decimals);
    count(*places);
    for (const double number : numbers) {
      field(static_cast<int>(std::lround(number * decimal_scales[*places])));
    }
    return;
  }
  const CommonNumbers common =
      coded.palette.size() > byte_palette_size ? keep_commonest(coded) : CommonNumbers{};
  if (!common.palette.empty()) {
    count(with_exceptions);
    append<double>(common.palette);
    append<std::uint8_t>(common.codes);
    append<double>(common.exceptions);
    return;
  }
  count(coded.palette.size());
  append<double>(coded.palette);
  if (coded.palette.empty()) {
    append<double>(numbers);
  } else if (coded.palette.size() <= byte_palette_size) {
    append<std::uint8_t>(std::vector<std::uint8_t>(coded.codes.begin(), coded.codes.end()));
  } else {
    append<std::uint16_t>(coded.codes);
  }
}

void ByteWriter::field(const Settings& settings) {
  count(settings.size());
  for (const auto& [key, setting] : settings) {
    field(key);
    field(setting);
  }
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
    numbers.resize(std::min(size, index + numbers_per_poll));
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
    numbers.resize(std::min(size, index + numbers_per_poll));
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
    numbers.resize(std::min(size, start + numbers_per_poll));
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
