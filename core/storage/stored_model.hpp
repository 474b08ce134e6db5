#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/context.hpp"
#include "model/model.hpp"

namespace bayes {

// The stored form of a model, described in docs/internals/model-format.md: a header with the
// version and a digest, and then tagged sections (sections.hpp) of values whose types decide their
// encoding (byte_writer.hpp). Version 1 is migrated as it is read (version_1.hpp).
//
// The form has room to grow without a new version. A record may gain members at its end, an enum
// or `Distribution` may gain alternatives at its end, and a model may gain sections. An earlier
// release then says that the model was made by a newer one. Anything else would break the models
// that users have, and tests/fixtures/ holds some of those for each version.

/// SHA-256 of everything after the header.
using Digest = std::array<std::uint8_t, 32>;

/// The signature, the format version and the digest.
inline constexpr std::size_t stored_header_bytes = 40;

/// Throws unless the provenance fits the network and the text form is surely within the limits of
/// importing. A stored model past them would make its whole database impossible to dump or restore.
void require_storable(const Model& model, Context& context);

/// The same bytes on every platform, for a model that is storable.
std::string encode_model(const Model& model, Context& context);

/// Checks the version, the digest and every contract of the model; safe on any bytes.
Model decode_model(std::string_view bytes, Context& context);

/// The digest that a stored model claims, from its first `stored_header_bytes` bytes.
Digest stored_digest(std::string_view head);

}  // namespace bayes
