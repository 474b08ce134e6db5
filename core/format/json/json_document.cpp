#include "format/json/json_document.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "schema/value.hpp"

namespace bayes {
namespace {

constexpr std::array<std::string_view, 6> json_kind_names = {
    "null", "true or false", "a number", "a string", "an array", "an object"};

/// How far the library has read, which it does not tell. Also what lets a long token be cancelled.
struct JsonProgress {
  std::string_view text;
  Context& context;
  MemoryMeter& memory;
  std::size_t position = 0;
  /// The position at the last value or bracket.
  std::size_t token_end = 0;

  void step() {
    constexpr std::size_t bytes_per_poll = 1 << 16;
    if (++position % bytes_per_poll != 0) return;
    context.poll();
    // The library holds the token that it is reading twice, in buffers that double.
    if (position - token_end > bytes_per_poll) memory.add(4 * bytes_per_poll);
  }
};

class JsonCursor {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  explicit JsonCursor(JsonProgress& progress) : progress_(&progress) {}

  reference operator*() const { return progress_->text[progress_->position]; }
  JsonCursor& operator++() {
    progress_->step();
    return *this;
  }
  /// Cursors share their position, and are compared only to find the end.
  bool operator==(const JsonCursor& /*end*/) const {
    return progress_->position == progress_->text.size();
  }

 private:
  JsonProgress* progress_;
};

}  // namespace

/// Takes the events of the library's parser.
class JsonDocument::Parser {
 public:
  Parser(JsonDocument& document, JsonProgress& progress)
      : document_(document), progress_(progress) {}

  bool null() { return add_scalar(JsonKind::null, 0); }
  bool boolean(bool value) { return add_scalar(JsonKind::boolean, value ? 1 : 0); }
  bool number_integer(std::int64_t value) { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) { return number(static_cast<double>(value)); }
  bool number_float(double value, const std::string& /*text*/) { return number(value); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(JsonKind::object); }
  bool start_array(std::size_t /*size*/) { return open(JsonKind::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool string(const std::string& text) {
    count_item();
    return key(text);
  }

  bool key(const std::string& text) {
    Entry& entry = add(JsonKind::string);
    if (text.find('\0') != std::string::npos) {
      document_.source_.fail(entry.where, "a string holds \\u0000, which no text can");
    }
    entry.extent = {static_cast<std::uint32_t>(document_.strings_.size()),
                    static_cast<std::uint32_t>(text.size())};
    document_.memory_.add(2.0 * static_cast<double>(text.size()));
    document_.strings_ += text;
    return true;
  }

  [[noreturn]] bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                                const nlohmann::json::exception& error) const {
    // Keep the library's reason, without its own place or its echo of the input.
    std::string_view reason = error.what();
    const std::size_t dash = reason.find(" - ");
    reason = dash == std::string_view::npos ? "a number is too large" : reason.substr(dash + 3);
    reason = reason.substr(0, reason.find("; last read"));
    document_.source_.fail(token_start(), fmt::format("the text is not valid JSON: {}", reason));
  }

 private:
  /// The first byte after the previous token that is not a blank or a separator.
  std::size_t token_start() const {
    const std::string_view read = progress_.text.substr(0, progress_.position);
    return std::min(read.find_first_not_of(" \t\r\n,:", progress_.token_end), read.size());
  }

  Entry& add(JsonKind kind) {
    document_.memory_.add(sizeof(Entry) + 1);
    Entry& entry = document_.entries_.emplace_back();
    entry.kind = kind;
    entry.where = static_cast<std::uint32_t>(token_start());
    progress_.token_end = progress_.position;
    return entry;
  }

  void count_item() {
    if (!open_.empty()) ++open_.back()->extent.size;
  }

  bool add_scalar(JsonKind kind, double value) {
    count_item();
    add(kind).number = value;
    return true;
  }

  bool number(double value) { return add_scalar(JsonKind::number, value); }

  bool open(JsonKind kind) {
    count_item();
    Entry& entry = add(kind);
    entry.extent = {};
    open_.push_back(&entry);
    if (open_.size() > max_nesting) {
      document_.source_.fail(entry.where,
                             fmt::format("the JSON is nested more than {} deep", max_nesting), {},
                             ErrorKind::limit_exceeded);
    }
    return true;
  }

  bool close() {
    open_.back()->extent.position = static_cast<std::uint32_t>(document_.entries_.size());
    open_.pop_back();
    progress_.token_end = progress_.position;
    return true;
  }

  JsonDocument& document_;
  JsonProgress& progress_;
  std::vector<Entry*> open_;
};

JsonDocument::JsonDocument(std::string_view text, SourceText source, Context& context)
    : source_(source), context_(context), memory_(context, "reading JSON") {
  JsonProgress progress{text, context, memory_};
  Parser parser(*this, progress);
  nlohmann::json::sax_parse(JsonCursor(progress), JsonCursor(progress), &parser,
                            nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
}

Json JsonDocument::root() const {
  return {*this, 0, Json::no_key};
}

void Json::fail(const std::string& message, const std::string& hint) const {
  document_->source_.fail(where(), message, hint);
}

const JsonDocument::Entry& Json::require(JsonKind wanted) const {
  if (is(wanted)) return entry();
  fail(fmt::format("expected {}{}, found {}", json_kind_names.at(static_cast<int>(wanted)),
                   key_ == no_key ? "" : " in " + quote(key()),
                   json_kind_names.at(static_cast<int>(kind()))));
}

std::string_view Json::key() const {
  if (key_ == no_key) return {};
  const JsonDocument::Extent extent = document_->entries_[key_].extent;
  return std::string_view(document_->strings_).substr(extent.position, extent.size);
}

bool Json::boolean() const {
  return require(JsonKind::boolean).number != 0;
}

double Json::number() const {
  return require(JsonKind::number).number;
}

std::string_view Json::string() const {
  const JsonDocument::Extent extent = require(JsonKind::string).extent;
  return std::string_view(document_->strings_).substr(extent.position, extent.size);
}

std::string Json::label() const {
  if (is(JsonKind::number)) return format_value(number(), ValueType::real);
  if (is(JsonKind::boolean)) return format_value(entry().number, ValueType::boolean);
  return std::string(string());
}

std::vector<double> Json::numbers() const {
  auto values = room_for_items<double>();
  for (const Json item : items()) values.push_back(item.number());
  return values;
}

std::vector<std::string> Json::labels() const {
  auto values = room_for_items<std::string>();
  for (const Json item : items()) values.push_back(item.label());
  return values;
}

Json::Range Json::items() const {
  require(JsonKind::array);
  return Range(*this);
}

Json::Range Json::members() const {
  require(JsonKind::object);
  return Range(*this);
}

std::optional<Json> Json::find(std::string_view key) const {
  for (const Json member : members()) {
    if (member.key() == key && !member.is(JsonKind::null)) return member;
  }
  return std::nullopt;
}

Json Json::at(std::string_view key) const {
  if (const std::optional<Json> member = find(key)) return *member;
  fail(fmt::format("the key {} is missing", quote(key)));
}

void Json::allow_keys(std::span<const std::string_view> keys) const {
  std::uint64_t seen = 0;
  for (const Json member : members()) {
    const Json key_itself(*document_, member.key_, no_key);
    const auto known = std::find(keys.begin(), keys.end(), member.key());
    if (known == keys.end()) {
      key_itself.fail(fmt::format("unknown key {}", quote(member.key())),
                      suggest(member.key(), std::vector<std::string>(keys.begin(), keys.end())));
    }
    const std::uint64_t bit = std::uint64_t{1} << (known - keys.begin());
    if ((seen & bit) != 0) key_itself.fail(fmt::format("the key {} occurs twice", quote(*known)));
    seen |= bit;
  }
}

Json Json::Iterator::operator*() const {
  if (container_.is(JsonKind::object)) return {*container_.document_, index_ + 1, index_};
  return {*container_.document_, index_, container_.key_};
}

Json::Iterator& Json::Iterator::operator++() {
  container_.document_->context_.poll();
  const Json value = **this;
  const bool is_container = value.is(JsonKind::array) || value.is(JsonKind::object);
  index_ = is_container ? value.entry().extent.position : value.index_ + 1;
  return *this;
}

}  // namespace bayes
