#pragma once

#include <string_view>

#include "format/name_mapping.hpp"

namespace bayes {

// XDSL, the format of GeNIe and SMILE.
//
// Its noisy-MAX node ranks states by position: the first dominates and the last is absent. Any
// other noisy distribution is written with its states in that order, and with properties from which
// the reader restores the model's own order and gate.

inline constexpr Alphabet xdsl_names = Alphabet::identifier;
inline constexpr std::string_view order_property = "pg_bayes_state_order";
inline constexpr std::string_view gate_property = "pg_bayes_gate";

constexpr Gate default_gate(int states) {
  return states == 2 ? Gate::noisy_or : Gate::noisy_max;
}

}  // namespace bayes
