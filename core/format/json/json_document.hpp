#pragma once

#include <cstdint>
#include <deque>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.hpp"
#include "format/limits.hpp"
#include "format/scanner.hpp"

namespace bayes {

enum class JsonKind : std::uint8_t { null, boolean, number, string, array, object };

class Json;

/// Parsed JSON that remembers where each value stood, in 16 bytes a value. It may hold comments.
class JsonDocument {
 public:
  /// Errors take their line and column from `source`, which is `text` or is empty.
  JsonDocument(std::string_view text, SourceText source, Context& context);

  Json root() const;

 private:
  friend class Json;
  class Parser;

  /// A string's bytes in `strings_`; for a container, the entry after it and its count of items.
  struct Extent {
    std::uint32_t position;
    std::uint32_t size;
  };

  /// Values in the order of the text; a member is its key followed by its value.
  struct Entry {
    JsonKind kind;
    std::uint32_t where;
    union {
      double number;
      Extent extent;
    };
  };

  SourceText source_;
  Context& context_;
  mutable MemoryMeter memory_;
  std::deque<Entry> entries_;
  std::string strings_;
};

/// A value of a document. Each reader fails, with the place and the value's key, on another kind.
class Json {
 public:
  class Iterator;
  class Range;

  JsonKind kind() const { return entry().kind; }
  bool is(JsonKind wanted) const { return kind() == wanted; }
  Offset where() const { return entry().where; }
  /// Its key, or that of the nearest member that holds it.
  std::string_view key() const;

  bool boolean() const;
  double number() const;
  std::string_view string() const;
  /// A string, or a number or boolean as the state that it names.
  std::string label() const;
  std::vector<double> numbers() const;
  std::vector<std::string> labels() const;
  /// An empty list with room for an `Item` from each item of an array, within the memory limit.
  template <class Item>
  std::vector<Item> room_for_items() const {
    const std::size_t count = require(JsonKind::array).extent.size;
    document_->memory_.add(static_cast<double>(count * sizeof(Item)));
    std::vector<Item> list;
    list.reserve(count);
    return list;
  }

  /// The items of an array, and the values of an object.
  Range items() const;
  Range members() const;

  /// A member that is null counts as absent.
  std::optional<Json> find(std::string_view key) const;
  Json at(std::string_view key) const;
  /// Fails for an object with another key, or with one of these twice.
  void allow_keys(std::span<const std::string_view> keys) const;
  void allow_keys(std::initializer_list<std::string_view> keys) const {
    allow_keys(std::span(keys));
  }

  template <class Enum, std::size_t Size>
  Enum choice(const Choice<Enum> (&choices)[Size]) const {
    const std::string_view name = string();
    try {
      return choose(key(), name, choices);
    } catch (const Error& error) {
      fail(error.what(), error.hint());
    }
  }

  [[noreturn]] void fail(const std::string& message, const std::string& hint = {}) const;

 private:
  friend class JsonDocument;

  /// The root has no key, and is itself at 0.
  static constexpr std::uint32_t no_key = 0;

  Json(const JsonDocument& document, std::uint32_t index, std::uint32_t key)
      : document_(&document), index_(index), key_(key) {}
  const JsonDocument::Entry& entry() const { return document_->entries_[index_]; }
  const JsonDocument::Entry& require(JsonKind wanted) const;

  const JsonDocument* document_;
  std::uint32_t index_;
  std::uint32_t key_;
};

class Json::Iterator {
 public:
  Iterator(Json container, std::uint32_t index) : container_(container), index_(index) {}

  Json operator*() const;
  Iterator& operator++();
  bool operator==(const Iterator& other) const { return index_ == other.index_; }

 private:
  Json container_;
  std::uint32_t index_;
};

class Json::Range {
 public:
  explicit Range(Json container) : container_(container) {}

  Iterator begin() const { return {container_, container_.index_ + 1}; }
  Iterator end() const { return {container_, container_.entry().extent.position}; }
  std::size_t size() const { return container_.entry().extent.size; }
  bool empty() const { return size() == 0; }
  Json front() const { return *begin(); }

 private:
  Json container_;
};

}  // namespace bayes
