#pragma once

#include <memory>

#include "score/independence.hpp"

namespace bayes {

/// The test for such rows, counted by their entities. Throws `invalid_argument` unless `kind` suits
/// them: Fisher's z for continuous rows, and any other for states. The rows must outlive it.
std::unique_ptr<IndependenceTester> make_tester(const Dataset& data, TestKind kind,
                                                Context& context);

/// `asked`, or else Fisher's z for continuous rows and `for_states` for others. Throws for a test
/// that continuous rows cannot take.
TestKind test_for(const Dataset& data, std::optional<TestKind> asked, TestKind for_states);

}  // namespace bayes
