#include "format/binary.hpp"

#include <algorithm>
#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include <fmt/core.h>
// The 1.1 interface hashes at once; that of 3.0 first loads providers, in every new session.
#define OPENSSL_API_COMPAT 0x10100000L
#include <openssl/sha.h>

#include "base/error.hpp"
#include "format/byte_stream.hpp"
#include "format/limits.hpp"

namespace bayes {
namespace {

constexpr std::string_view stored_signature = "PGBAYES";
constexpr std::uint8_t stored_version = 2;
constexpr std::size_t digest_offset = stored_signature.size() + 1;
static_assert(digest_offset + sizeof(Digest) == stored_header_bytes);

Digest digest_of(std::string_view body, Context& context) {
  constexpr std::size_t bytes_per_poll = 1 << 20;
  SHA256_CTX state;
  SHA256_Init(&state);
  for (std::size_t done = 0; done < body.size(); done += bytes_per_poll) {
    context.poll();
    SHA256_Update(&state, body.data() + done, std::min(bytes_per_poll, body.size() - done));
  }
  Digest digest{};
  SHA256_Final(digest.data(), &state);
  return digest;
}

/// A part of a model: constant while it is written, changeable while it is read.
template <class Given, class Part>
concept PartOf = std::same_as<std::remove_const_t<Given>, Part>;

// The layout of the stored form. Stored models depend on this order and on the values of the
// enumerators. A later version only appends fields to a part; reading an earlier one leaves those
// at their defaults. The bindings stop compiling when a part gains a member.

void transfer_list(auto& stream, auto& items) {
  stream.list(items, [&](auto& item) { stream.field(item); });
}

void transfer(auto& stream, PartOf<BinSummary> auto& bin) {
  auto& [mean, quantiles, infinite_share, weights, chosen_share] = bin;
  stream.field(mean);
  stream.field(quantiles);
  stream.field(infinite_share);
  if (stream.version() < 2) return;
  stream.field(weights);
  stream.field(chosen_share);
}

void transfer(auto& stream, PartOf<Variable> auto& variable) {
  auto& [name, states, kind, type, cuts, bins, pooled_state, null_state, pooled_values,
         null_fraction, note, pooled_weights, follows_values] = variable;
  stream.field(name);
  transfer_list(stream, states);
  stream.choice(kind, variable_kinds);
  stream.choice(type, value_types);
  stream.field(cuts);
  stream.list(bins, [&](auto& bin) { transfer(stream, bin); });
  stream.field(pooled_state);
  stream.field(null_state);
  transfer_list(stream, pooled_values);
  stream.field(null_fraction);
  stream.field(note);
  if (stream.version() < 2) return;
  stream.field(pooled_weights);
  stream.field(follows_values);
}

void transfer(auto& stream, PartOf<Table> auto& table) {
  stream.field(table.probabilities);
}

void transfer(auto& stream, PartOf<Deterministic> auto& function) {
  transfer_list(stream, function.outcomes);
}

void transfer(auto& stream, PartOf<DecisionGraph> auto& graph) {
  stream.list(graph.splits, [&](auto& split) {
    stream.field(split.parent);
    transfer_list(stream, split.branches);
  });
  stream.field(graph.leaves);
}

void transfer(auto& stream, PartOf<Noisy> auto& noisy) {
  stream.choice(noisy.gate, gates);
  transfer_list(stream, noisy.dominance);
  transfer_list(stream, noisy.effects);
  stream.field(noisy.leak);
}

void transfer(auto& stream, PartOf<SparseTable> auto& table) {
  auto& [configurations, starts, states, own, spare, fallback] = table;
  stream.ascending(configurations);
  stream.ascending(starts);
  transfer_list(stream, states);
  stream.field(own);
  stream.field(spare);
  stream.field(fallback);
}

void transfer(auto& stream, PartOf<std::vector<Node>> auto& nodes) {
  stream.list(nodes, [&](auto& node) {
    transfer(stream, node.variable);
    transfer_list(stream, node.parents);
    stream.one_of(node.distribution, [&](auto& form) { transfer(stream, form); });
    auto& [counts, prior, concentrations, imputed, design_effects, random_groups] = node.statistics;
    stream.field(counts);
    stream.field(prior);
    stream.field(concentrations);
    if (stream.version() < 2) return;
    stream.field(imputed);
    stream.field(design_effects);
    stream.field(random_groups.totals);
    if (random_groups.totals.empty()) return;
    stream.field(random_groups.batch_squares);
    stream.field(random_groups.mean);
  });
}

void transfer(auto& stream, PartOf<Provenance> auto& provenance) {
  auto& [source, learned_at, training_rows, target, origin, fixed_arcs, ignored, settings] =
      provenance;
  stream.field(source);
  stream.field(learned_at);
  stream.field(training_rows);
  stream.field(target);
  stream.choice(origin, graph_origins);
  stream.list(fixed_arcs, [&](auto& arc) {
    stream.field(arc.parent);
    stream.field(arc.child);
  });
  stream.list(ignored, [&](auto& column) {
    stream.field(column.name);
    stream.field(column.reason);
  });
  stream.field(settings);
}

}  // namespace

std::string encode_model(const Model& model, Context& context) {
  require_storable(model, context);
  ByteWriter writer(stored_header_bytes, stored_version, context);
  transfer(writer, model.network.nodes());
  transfer(writer, model.provenance);
  std::string bytes = std::move(writer).finish();

  const Digest digest = digest_of(std::string_view(bytes).substr(stored_header_bytes), context);
  stored_signature.copy(bytes.data(), stored_signature.size());
  bytes[stored_signature.size()] = stored_version;
  std::copy(digest.begin(), digest.end(), &bytes[digest_offset]);
  return bytes;
}

Model decode_model(std::string_view bytes, Context& context) {
  const Digest claimed = stored_digest(bytes);
  const std::string_view body = bytes.substr(stored_header_bytes);
  if (digest_of(body, context) != claimed) {
    throw Error(ErrorKind::malformed_input,
                "the stored model is damaged: its content does not match its digest");
  }
  ByteReader reader(body, bytes[stored_signature.size()], context);
  std::vector<Node> nodes;
  Provenance provenance;
  transfer(reader, nodes);
  transfer(reader, provenance);
  reader.finish();

  Model model{Network(std::move(nodes)), std::move(provenance)};
  require_storable(model, context);
  return model;
}

Digest stored_digest(std::string_view head) {
  if (head.size() < stored_header_bytes || !head.starts_with(stored_signature)) {
    throw Error(ErrorKind::malformed_input, "the value is not a stored model");
  }
  const auto version = static_cast<std::uint8_t>(head[stored_signature.size()]);
  if (version < 1 || version > stored_version) {
    throw Error(ErrorKind::unsupported,
                fmt::format("the model is stored in format version {}, and this release reads "
                            "versions up to {}",
                            version, stored_version),
                "Install the release of pg_bayes that stored it, or a later one.");
  }
  Digest digest{};
  std::copy_n(&head[digest_offset], digest.size(), digest.begin());
  return digest;
}

}  // namespace bayes
