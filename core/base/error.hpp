#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace bayes {

/// Each kind has its own SQLSTATE.
enum class ErrorKind {
  invalid_argument,     ///< An argument or option is out of range or contradicts another.
  null_argument,        ///< A required argument is NULL.
  unknown_name,         ///< No such variable, column or state.
  duplicate_name,       ///< The name of a new table is taken.
  wrong_object,         ///< A table that is not a model, or a value of the wrong type.
  malformed_input,      ///< A file, arc list or stored model that cannot be read.
  unusable_data,        ///< The rows cannot support the request.
  impossible_evidence,  ///< The evidence has probability zero.
  limit_exceeded,       ///< Past one of the documented size or work limits.
  out_of_memory,        ///< Past the memory budget.
  unsupported,          ///< A valid request that the chosen method cannot serve.
  cancelled,
};

/// An error for the user. The message starts in lower case and has no full stop; the hint is whole
/// sentences. Both are UTF-8, like every string in the core.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::string hint = {});

  ErrorKind kind() const { return kind_; }
  const std::string& hint() const { return hint_; }

 private:
  ErrorKind kind_;
  std::string hint_;
};

/// A user's text in double quotes for a message, shortened when it is long.
std::string quote(std::string_view text);

}  // namespace bayes
