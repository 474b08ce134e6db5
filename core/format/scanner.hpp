#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/context.hpp"
#include "base/error.hpp"
#include "format/limits.hpp"

namespace bayes {

/// A byte's position in the text that is being read.
using Offset = std::size_t;

/// The text that is being read, for errors that give a line and a column. Without a text, as for
/// rows and jsonb values, errors give neither.
class SourceText {
 public:
  explicit SourceText(std::string_view text = {}) : text_(text) {}

  std::string_view text() const { return text_; }
  [[noreturn]] void fail(Offset where, const std::string& message, const std::string& hint = {},
                         ErrorKind kind = ErrorKind::malformed_input) const;
  /// Runs `check`, and puts the place before the message of an error that it throws.
  void locate(Offset where, const std::function<void()>& check) const;

 private:
  std::string_view text_;
};

/// How a format divides its text into tokens.
struct Syntax {
  /// Characters that are tokens of their own, and so end a word.
  std::string_view punctuation;
  /// Starts a comment that lasts to the end of the line.
  std::string_view line_comment;
  bool block_comments = false;
  /// Whether a backslash in quotes takes the next character as it is.
  bool escapes = false;
};

bool equal_ignoring_case(std::string_view first, std::string_view second);

/// The tokens of a text format, in one pass without recursion. Each reading member first passes
/// blanks and comments, polls as it goes, and fails with the place and what it found there.
class Scanner {
 public:
  Scanner(SourceText source, const Syntax& syntax, Context& context);

  /// Continues in `part`, a decoded copy of what the source holds at `where`.
  void enter(std::string_view part, Offset where);

  /// The place of the next token.
  Offset offset();
  void rewind(Offset where) { position_ = where - base_; }
  bool at_end() { return peek() == '\0'; }
  char peek();
  /// What follows the last token, blanks and comments included.
  std::string_view rest() const { return text_.substr(position_); }

  bool accept(char mark);
  void expect(char mark);
  /// Keywords ignore letter case.
  bool accept_keyword(std::string_view keyword);
  void expect_keyword(std::string_view keyword);

  /// Whether a word or quoted text is next.
  bool at_name();
  /// A word or quoted text, valid until the next call. `what` names it in an error.
  std::string_view name(std::string_view what);
  /// Text in quotes as it is written, of any length.
  std::string_view quoted_text();
  double number();
  /// A whole number from `lowest` to `highest`.
  int integer(std::string_view what, int lowest, int highest);

  /// Appends numbers up to a semicolon or the end, whatever commas and parentheses group them.
  void numbers(std::vector<double>& values);
  /// The same including the semicolon, valid until the next call.
  std::span<double> number_list();
  /// The numbers that a quoted text holds.
  std::vector<double> quoted_numbers();
  /// Like `numbers`, for words and quoted texts.
  std::vector<std::string> names(std::string_view what);
  /// Like `numbers`, for any items. `read` reads one, and is told whether a parenthesis precedes
  /// it.
  void each_item(const std::function<void(bool)>& read);
  /// Passes everything up to and including the next `end` that is outside braces and quotes. The
  /// keyword `guard` there shows that `end` was left out, and is an error.
  void skip_past(char end, std::string_view guard = {});
  /// Passes text in which nothing starts a comment, up to and including the next semicolon that is
  /// not within a quoted word or phrase.
  void skip_free_text();

  [[noreturn]] void fail_expected(std::string_view what);

 private:
  /// A `lead` is part of a word unless it starts a comment or a no-break space.
  enum class Kind : char { word, blank, mark, lead };

  Kind kind_at(std::size_t position) const {
    return kinds_[static_cast<unsigned char>(text_[position])];
  }
  bool gap_at(std::size_t position) const;
  bool word_ends_at(std::size_t position) const;
  template <class Condition>
  void advance_while(Condition holds);
  void skip_blanks();
  std::string_view word();
  std::string_view quoted();
  template <class Read>
  void grouped(const Read& read);

  SourceText source_;
  Syntax syntax_;
  Context& context_;
  MemoryMeter memory_;
  std::array<Kind, 256> kinds_{};
  std::string_view text_;
  Offset base_ = 0;
  std::size_t position_ = 0;
  std::size_t next_poll_ = 0;
  std::string unescaped_;
  std::vector<double> list_;
};

}  // namespace bayes
