#pragma once

#include <string>

#include "base/error.hpp"

namespace bayes::testing {

/// "message | hint" of the `Error` that `body` throws, or "no error".
template <class Body>
std::string error_text(Body body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what() + (" | " + error.hint());
  }
  return "no error";
}

}  // namespace bayes::testing
