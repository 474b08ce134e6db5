#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace bayes {

/// A value's bytes, as two words. Up to 15 bytes are themselves, after an odd byte that gives their
/// number; longer ones are a 128-bit hash with a secret seed, and start with an even byte.
struct ByteKey {
  static constexpr std::size_t inline_bytes = 15;

  std::uint64_t first = 0;
  std::uint64_t second = 0;

  /// Not to be mixed with keys of bytes in one dictionary.
  static ByteKey of_word(std::uint64_t word) { return {word, 1}; }
  static ByteKey of(std::string_view bytes);

  /// The first byte of a key of `length` bytes. A short PostgreSQL value starts with the same.
  static constexpr std::uint8_t tag_of(std::size_t length) {
    return static_cast<std::uint8_t>(2 * length + 3);
  }
  /// `of` the bytes that follow their tag, without a branch; `sizeof(ByteKey)` bytes can be read.
  /// What starts with no tag gives a key that is in no dictionary.
  static ByteKey of_tagged(const char* tagged) {
    ByteKey key;
    std::memcpy(&key, tagged, sizeof key);
    const ByteKey& mask = masks_by_tag[static_cast<std::uint8_t>(*tagged)];
    return {key.first & mask.first, key.second & mask.second};
  }

  bool operator==(const ByteKey&) const = default;

 private:
  static const std::array<ByteKey, 256> masks_by_tag;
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
        if (entry.key == key) [[likely]]
          return entry.value;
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
    ByteKey key;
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
