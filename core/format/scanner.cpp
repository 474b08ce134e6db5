#include "format/scanner.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace bayes {
namespace {

constexpr std::size_t scanned_bytes_per_poll = 1 << 16;
constexpr std::size_t longest_number = 1100;
/// Text copied from a web page has these for blanks.
constexpr std::string_view no_break_space = "\xC2\xA0";

char ascii_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

void SourceText::fail(Offset where, const std::string& message, const std::string& hint,
                      ErrorKind kind) const {
  if (text_.empty()) throw Error(kind, message, hint);
  const std::string_view before = text_.substr(0, where);
  const char line_end = text_.find('\n') == std::string_view::npos ? '\r' : '\n';
  const std::string_view line = before.substr(before.rfind(line_end) + 1);
  const auto column =
      std::count_if(line.begin(), line.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
  throw Error(
      kind,
      fmt::format("line {}, column {}: {}", std::count(before.begin(), before.end(), line_end) + 1,
                  column + 1, message),
      hint);
}

void SourceText::locate(Offset where, const std::function<void()>& check) const {
  try {
    check();
  } catch (const Error& error) {
    fail(where, error.what(), error.hint(), error.kind());
  }
}

bool equal_ignoring_case(std::string_view first, std::string_view second) {
  return std::equal(first.begin(), first.end(), second.begin(), second.end(),
                    [](char one, char other) { return ascii_lower(one) == ascii_lower(other); });
}

Scanner::Scanner(SourceText source, const Syntax& syntax, Context& context)
    : source_(source),
      syntax_(syntax),
      context_(context),
      memory_(context, "reading a model"),
      text_(source.text()) {
  for (const unsigned char blank : std::string_view(" \t\n\v\f\r\x1A")) kinds_[blank] = Kind::blank;
  for (const unsigned char mark : syntax.punctuation) kinds_[mark] = Kind::mark;
  kinds_['"'] = Kind::mark;
  kinds_[static_cast<unsigned char>(no_break_space.front())] = Kind::lead;
  if (!syntax.line_comment.empty()) {
    kinds_[static_cast<unsigned char>(syntax.line_comment.front())] = Kind::lead;
  }
}

void Scanner::enter(std::string_view part, Offset where) {
  text_ = part;
  base_ = where;
  position_ = 0;
  next_poll_ = 0;
}

bool Scanner::gap_at(std::size_t position) const {
  if (kind_at(position) != Kind::lead) return false;
  const std::string_view ahead = text_.substr(position);
  return ahead.starts_with(no_break_space) ||
         (!syntax_.line_comment.empty() && ahead.starts_with(syntax_.line_comment)) ||
         (syntax_.block_comments && ahead.starts_with("/*"));
}

bool Scanner::word_ends_at(std::size_t position) const {
  if (position == text_.size()) return true;
  const Kind kind = kind_at(position);
  return kind == Kind::blank || kind == Kind::mark || gap_at(position);
}

template <class Condition>
void Scanner::advance_while(Condition holds) {
  std::size_t position = position_;
  while (true) {
    while (position < next_poll_ && holds(position)) ++position;
    if (position < next_poll_ || position == text_.size()) break;
    context_.poll();
    next_poll_ = std::min(text_.size(), position + scanned_bytes_per_poll);
  }
  position_ = position;
}

void Scanner::skip_blanks() {
  while (true) {
    advance_while([this](std::size_t at) { return kind_at(at) == Kind::blank; });
    if (position_ == text_.size() || !gap_at(position_)) return;
    if (rest().starts_with(no_break_space)) {
      position_ += no_break_space.size();
      continue;
    }
    if (rest().starts_with(syntax_.line_comment)) {
      advance_while([this](std::size_t at) { return text_[at] != '\n' && text_[at] != '\r'; });
      continue;
    }
    const Offset start = base_ + position_;
    position_ += 2;
    advance_while([this](std::size_t at) { return !text_.substr(at).starts_with("*/"); });
    if (position_ == text_.size()) source_.fail(start, "the comment is never closed");
    position_ += 2;
  }
}

Offset Scanner::offset() {
  skip_blanks();
  return base_ + position_;
}

char Scanner::peek() {
  skip_blanks();
  return position_ < text_.size() ? text_[position_] : '\0';
}

bool Scanner::accept(char mark) {
  if (peek() != mark) return false;
  ++position_;
  return true;
}

void Scanner::expect(char mark) {
  if (!accept(mark)) fail_expected(quote({&mark, 1}));
}

bool Scanner::accept_keyword(std::string_view keyword) {
  skip_blanks();
  if (!equal_ignoring_case(rest().substr(0, keyword.size()), keyword) ||
      !word_ends_at(position_ + keyword.size())) {
    return false;
  }
  position_ += keyword.size();
  return true;
}

void Scanner::expect_keyword(std::string_view keyword) {
  if (!accept_keyword(keyword)) fail_expected(quote(keyword));
}

std::string_view Scanner::word() {
  const std::size_t start = position_;
  advance_while([this](std::size_t at) { return !word_ends_at(at); });
  return text_.substr(start, position_ - start);
}

/// Keeps only enough of a long text to show that it is too long for a name.
std::string_view Scanner::quoted() {
  constexpr std::size_t most_kept = 16 * max_name_bytes;
  const Offset start = base_ + position_++;
  unescaped_.clear();
  bool escaped = false;
  bool full = false;
  advance_while([&](std::size_t at) {
    const char byte = text_[at];
    if (byte == '"' && !escaped) return false;
    escaped = syntax_.escapes && byte == '\\' && !escaped;
    full = full || (unescaped_.size() >= most_kept && (byte & 0xC0) != 0x80);
    if (!escaped && !full) unescaped_.push_back(byte);
    return true;
  });
  if (position_ == text_.size()) source_.fail(start, "the quoted text is never closed");
  ++position_;
  return unescaped_;
}

bool Scanner::at_name() {
  return peek() == '"' || !word_ends_at(position_);
}

std::string_view Scanner::name(std::string_view what) {
  if (!at_name()) fail_expected(what);
  const Offset start = base_ + position_;
  const std::string_view text = text_[position_] == '"' ? quoted() : word();
  // An escaped name takes up to seven bytes for each of its own.
  if (text.size() > 8 * max_name_bytes) {
    source_.fail(start, fmt::format("{} is longer than {} bytes", what, max_name_bytes), {},
                 ErrorKind::limit_exceeded);
  }
  return text;
}

std::string_view Scanner::quoted_text() {
  if (peek() != '"') fail_expected("text in quotes");
  const std::size_t start = position_ + 1;
  quoted();
  return text_.substr(start, position_ - 1 - start);
}

double Scanner::number() {
  const std::size_t sign = peek() == '+' ? 1 : 0;
  const std::string_view digits = rest().substr(sign, longest_number);
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const auto after = static_cast<std::size_t>(end - text_.data());
  if (error != std::errc() || !word_ends_at(after)) fail_expected("a number");
  position_ = after;
  return value;
}

int Scanner::integer(std::string_view what, int lowest, int highest) {
  const Offset start = offset();
  const double value = number();
  if (value < lowest || value > highest || value != std::floor(value)) {
    source_.fail(start, fmt::format("{} must be a whole number from {} to {}, not {}", what, lowest,
                                    highest, value));
  }
  return static_cast<int>(value);
}

template <class Read>
void Scanner::grouped(const Read& read) {
  int depth = 0;
  bool follows_parenthesis = false;
  for (char next = peek(); depth > 0 || (next != ';' && next != '\0'); next = peek()) {
    if (next == '(' || next == ',' || (next == ')' && depth > 0)) {
      depth += static_cast<int>(next == '(') - static_cast<int>(next == ')');
      follows_parenthesis = follows_parenthesis || next != ',';
      ++position_;
    } else if (next == ';' || next == '\0') {
      fail_expected("\")\"");
    } else {
      read(std::exchange(follows_parenthesis, false));
    }
    if (depth > max_nesting) {
      source_.fail(base_ + position_ - 1,
                   fmt::format("parentheses are nested more than {} deep", max_nesting), {},
                   ErrorKind::limit_exceeded);
    }
  }
}

void Scanner::numbers(std::vector<double>& values) {
  grouped([&](bool /*follows_parenthesis*/) {
    if (static_cast<double>(values.size()) >= max_file_cells) {
      source_.fail(offset(), fmt::format("a list has more than {} numbers", max_file_cells), {},
                   ErrorKind::limit_exceeded);
    }
    memory_.make_room(values);
    values.push_back(number());
  });
}

std::span<double> Scanner::number_list() {
  list_.clear();
  numbers(list_);
  expect(';');
  return list_;
}

std::vector<double> Scanner::quoted_numbers() {
  const Offset where = offset() + 1;
  Scanner inner(source_, {}, context_);
  inner.enter(quoted_text(), where);
  std::vector<double> values;
  inner.numbers(values);
  memory_.add(static_cast<double>(values.capacity() * sizeof(double)));
  return values;
}

void Scanner::each_item(const std::function<void(bool)>& read) {
  grouped(read);
}

std::vector<std::string> Scanner::names(std::string_view what) {
  std::vector<std::string> found;
  grouped([&](bool /*follows_parenthesis*/) {
    memory_.make_room(found);
    memory_.add(static_cast<double>(found.emplace_back(name(what)).size()));
  });
  return found;
}

void Scanner::skip_past(char end, std::string_view guard) {
  int depth = 0;
  while (depth > 0 || !accept(end)) {
    const char next = peek();
    if (next == '\0' || (next == '}' && depth == 0))
      fail_expected(quote(depth > 0 ? "}" : std::string_view(&end, 1)));
    depth += static_cast<int>(next == '{') - static_cast<int>(next == '}');
    if (depth > max_nesting) {
      source_.fail(offset(), fmt::format("blocks are nested more than {} deep", max_nesting), {},
                   ErrorKind::limit_exceeded);
    }
    if (next == '"') {
      quoted();
    } else if (const std::string_view passed = word(); passed.empty()) {
      ++position_;
    } else if (depth == 0 && equal_ignoring_case(passed, guard)) {
      position_ -= passed.size();
      fail_expected(quote({&end, 1}));
    }
  }
}

void Scanner::skip_free_text() {
  const auto is_one_of = [this](std::size_t at, std::string_view marks) {
    return at < text_.size() &&
           (kind_at(at) == Kind::blank || marks.find(text_[at]) != std::string_view::npos);
  };
  while (true) {
    const std::size_t start = position_;
    advance_while([this](std::size_t at) { return text_[at] != ';' && text_[at] != '"'; });
    if (position_ == text_.size() || text_[position_] == ';') return expect(';');
    // A quote that opens or closes no word, as in 5", is a character like any other.
    const bool opens = position_ == start || is_one_of(position_ - 1, "=(");
    const std::size_t after_quote = ++position_;
    if (!opens) continue;
    advance_while([this](std::size_t at) { return text_[at] != '"'; });
    position_ = is_one_of(position_ + 1, ";,)") ? position_ + 1 : after_quote;
  }
}

void Scanner::fail_expected(std::string_view what) {
  const Offset where = offset();
  if (at_end()) source_.fail(where, fmt::format("expected {}, but the text ends", what));
  std::string_view found = word();
  if (found.empty()) found = rest().substr(0, 1);
  source_.fail(where, fmt::format("expected {}, found {}", what, quote(found)));
}

}  // namespace bayes
