#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/context.hpp"
#include "network/model.hpp"

namespace bayes {

// The stored form of a model, described in docs/model-format.md.

/// SHA-256 of everything after the header.
using Digest = std::array<std::uint8_t, 32>;

/// The signature, the format version and the digest.
inline constexpr std::size_t stored_header_bytes = 40;

/// The same bytes on every platform.
std::string encode_model(const Model& model, Context& context);

/// Checks the version, the digest and every contract of the model; safe on any bytes.
Model decode_model(std::string_view bytes, Context& context);

/// The digest that a stored model claims, from its first `stored_header_bytes` bytes.
Digest stored_digest(std::string_view head);

}  // namespace bayes
