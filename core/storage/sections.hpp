#pragma once

#include "model/model.hpp"
#include "storage/byte_reader.hpp"
#include "storage/byte_writer.hpp"

namespace bayes {

// The body of a stored model since version 2.

void write_sections(const Model& model, ByteWriter& writer);

/// Skips a section that it does not know, unless that must be understood.
Model read_sections(ByteReader& reader);

}  // namespace bayes
