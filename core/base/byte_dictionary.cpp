#include "base/byte_dictionary.hpp"

#include <bit>
#include <random>
#include <utility>

#include "base/random.hpp"
#include "base/xxhash.hpp"

namespace bayes {
namespace {

/// Unknown to users, so that no column can be built to collide.
std::uint64_t process_secret() {
  static const std::uint64_t secret =
      std::uint64_t{std::random_device()()} << 32 | std::random_device()();
  return secret;
}

}  // namespace

constexpr std::array<ByteKey, 256> ByteKey::masks_by_tag = [] {
  static_assert(std::endian::native == std::endian::little);
  std::array<ByteKey, 256> masks{};
  for (std::size_t length = 0; length <= inline_bytes; ++length) {
    const __uint128_t mask = ~__uint128_t{0} >> 8 * (inline_bytes - length);
    masks[tag_of(length)] = {static_cast<std::uint64_t>(mask),
                             static_cast<std::uint64_t>(mask >> 64)};
  }
  return masks;
}();

ByteKey ByteKey::of(std::string_view bytes) {
  if (bytes.size() > inline_bytes) {
    const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), process_secret());
    return {hash.low64 << 2 | 2, hash.high64};
  }
  std::array<char, sizeof(ByteKey)> tagged{static_cast<char>(tag_of(bytes.size()))};
  bytes.copy(&tagged[1], bytes.size());
  return std::bit_cast<ByteKey>(tagged);
}

void ByteDictionary::clear() {
  entries_ = {};
  size_ = 0;
  multiplier_ = process_secret();
  rebuild(8);
}

bool ByteDictionary::place(const Entry& entry) {
  const std::size_t home = finder().slot_of(entry.key);
  std::size_t slot = home;
  while (entries_[slot].value != absent) slot = (slot + 1) & (entries_.size() - 1);
  entries_[slot] = entry;
  return slot == home;
}

bool ByteDictionary::rebuild(std::size_t slots) {
  const std::vector<Entry> previous = std::exchange(entries_, std::vector<Entry>(slots));
  shift_ = 64 - std::countr_zero(slots);
  multiplier_ = scramble(multiplier_) | 1;
  bool perfect = true;
  for (const Entry& entry : previous) {
    if (entry.value != absent) perfect &= place(entry);
  }
  return perfect;
}

void ByteDictionary::insert(const ByteKey& key, int value) {
  constexpr std::size_t few_keys = 32;
  constexpr std::size_t cached_keys = 1024;
  constexpr int attempts = 16;
  bool perfect = place({key, value});
  ++size_;
  const std::size_t slots_per_key = size_ <= cached_keys ? 8 : 2;
  if (size_ * slots_per_key > entries_.size()) perfect = rebuild(entries_.size() * 2);
  for (int attempt = 0; !perfect && size_ <= few_keys && attempt < attempts; ++attempt) {
    perfect = rebuild(entries_.size());
  }
}

}  // namespace bayes
