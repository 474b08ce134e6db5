#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace bayes {

/// A value's bytes, as something that three comparisons tell apart: up to 16 bytes themselves,
/// longer ones by a 128-bit hash with a secret seed.
struct ByteKey {
  static constexpr std::size_t inline_bytes = 16;

  std::uint64_t first = 0;
  std::uint64_t second = 0;
  std::uint32_t length = 0;

  static ByteKey of_word(std::uint64_t word) { return {word, 0, sizeof word}; }
  static ByteKey of(std::string_view bytes);

  /// `of`, without a branch: `length` is at most `inline_bytes`, and that many can be read.
  static ByteKey of_padded(const char* bytes, std::uint32_t length) {
    static constexpr std::array<std::int8_t, 2 * inline_bytes> ones_then_zeros = {
        -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    std::uint64_t words[2];
    std::uint64_t masks[2];
    std::memcpy(words, bytes, inline_bytes);
    std::memcpy(masks, &ones_then_zeros[inline_bytes - length], inline_bytes);
    return {words[0] & masks[0], words[1] & masks[1], length};
  }
};

/// Maps a column's raw values to small numbers, once per cell of a scan. Small dictionaries are
/// kept free of collisions, so that a look-up has no branch to mispredict.
class ByteDictionary {
 public:
  static constexpr int absent = -1;

  ByteDictionary() { clear(); }

  int find(const ByteKey& key) const {
    for (std::size_t slot = slot_of(key);; slot = (slot + 1) & (entries_.size() - 1)) {
      const Entry& entry = entries_[slot];
      const std::uint64_t differences =
          (entry.first ^ key.first) | (entry.second ^ key.second) | (entry.length ^ key.length);
      if (differences == 0 || entry.value == absent) [[likely]] {
        return entry.value;
      }
    }
  }

  /// The key is new, and `value` is not negative.
  void insert(const ByteKey& key, int value);
  void clear();

  std::size_t size() const { return size_; }
  std::size_t bytes() const { return entries_.size() * sizeof(Entry); }

 private:
  struct Entry {
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    std::uint32_t length = 0;
    std::int32_t value = absent;
  };

  std::size_t slot_of(const ByteKey& key) const {
    return ((key.first + key.second * 0x9e3779b97f4a7c15) * multiplier_) >> shift_;
  }
  /// False if it collided.
  bool place(const Entry& entry);
  bool rebuild(std::size_t slots);

  std::vector<Entry> entries_;
  std::uint64_t multiplier_ = 0;
  int shift_ = 0;
  std::size_t size_ = 0;
};

}  // namespace bayes
