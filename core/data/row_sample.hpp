#pragma once

#include <cstdint>

#include "data/row_store.hpp"

namespace bayes {

/// A uniform sample of about `rows` of the store's rows, in bounded memory and linear time. The
/// same rows and seed give the same sample in any order. It knows all of the store's values.
RawTable sample_rows(RowStore& store, std::size_t rows, std::uint64_t seed, Context& context);

}  // namespace bayes
