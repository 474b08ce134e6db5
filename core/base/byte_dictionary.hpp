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
    const std::int8_t* mask = ones_then_zeros.data() + inline_bytes - length;
    return {word_at(bytes) & word_at(mask), word_at(bytes + 8) & word_at(mask + 8), length};
  }

 private:
  static std::uint64_t word_at(const void* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }
};

/// Maps a column's raw values to small numbers, once for each value of a scan. Small dictionaries
/// are kept free of collisions, so that a look-up has no branch to mispredict.
class ByteDictionary {
  struct Entry;

 public:
  static constexpr int absent = -1;

  /// What a look-up needs, for a loop to keep in registers. Valid until the dictionary changes.
  struct Finder {
    const Entry* entries;
    std::uint64_t multiplier;
    int shift;

    std::size_t slot_of(const ByteKey& key) const {
      return ((key.first + key.second * 0x9e3779b97f4a7c15) * multiplier) >> shift;
    }

    int find(const ByteKey& key) const {
      for (std::size_t slot = slot_of(key);; slot = (slot + 1) & (~std::uint64_t{0} >> shift)) {
        const Entry& entry = entries[slot];
        if (entry.first == key.first && entry.second == key.second && entry.length == key.length)
            [[likely]] {
          return entry.value;
        }
        if (entry.value == absent) return absent;
      }
    }
  };

  ByteDictionary() { clear(); }

  Finder finder() const { return {entries_.data(), multiplier_, shift_}; }
  int find(const ByteKey& key) const { return finder().find(key); }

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

  /// False if it collided.
  bool place(const Entry& entry);
  bool rebuild(std::size_t slots);

  std::vector<Entry> entries_;
  std::uint64_t multiplier_ = 0;
  int shift_ = 0;
  std::size_t size_ = 0;
};

}  // namespace bayes
