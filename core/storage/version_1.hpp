#pragma once

#include "model/model.hpp"
#include "storage/byte_reader.hpp"

namespace bayes {

/// Reads the body of a model that release 0.1.0 stored, into today's types.
Model read_version_1(ByteReader& reader);

}  // namespace bayes
