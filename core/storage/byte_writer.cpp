#include "storage/byte_writer.hpp"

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

#include "storage/number_forms.hpp"

namespace bayes {
namespace {

/// Shorter lists would save less than that mark and the bits cost.
constexpr std::size_t fewest_omitted_zeros = 16;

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
    const auto piece = values.first(std::min(values.size(), Context::steps_per_poll));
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

}  // namespace bayes
