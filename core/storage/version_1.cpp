// Version 1 had no sections and no counts of fields. Its layout is frozen, so it is spelled out
// here, and nothing below may follow a type as it gains members.

#include "storage/version_1.hpp"

namespace bayes {
namespace {

void read_fields(ByteReader& reader, auto&... fields) {
  (reader.field(fields), ...);
}

void read_variable(ByteReader& reader, Variable& variable) {
  Domain& domain = variable.domain;
  Codec& codec = variable.codec;
  read_fields(reader, variable.name, domain.states);
  constexpr VariableKind kinds[] = {VariableKind::category, VariableKind::binned,
                                    VariableKind::hidden};
  variable.set_kind(kinds[reader.count(std::size(kinds) - 1)]);
  read_fields(reader, codec.type, codec.cuts);
  reader.list(codec.bins, [&](BinSummary& bin) {
    read_fields(reader, bin.mean, bin.quantiles, bin.infinite_share);
  });
  read_fields(reader, domain.pooled_state, domain.null_state, codec.pooled_values,
              codec.null_fraction, codec.note);
}

Distribution read_distribution(ByteReader& reader) {
  enum Kind : std::uint8_t { table, deterministic, diagram, noisy };
  switch (reader.count(noisy)) {
    case table: {
      Table full;
      read_fields(reader, full.probabilities);
      return full;
    }
    case deterministic: {
      Deterministic function;
      read_fields(reader, function.outcomes);
      return function;
    }
    case diagram: {
      DecisionGraph graph;
      reader.list(graph.splits,
                  [&](auto& split) { read_fields(reader, split.parent, split.branches); });
      read_fields(reader, graph.leaves);
      return graph;
    }
    default: {
      Noisy gate;
      read_fields(reader, gate.gate, gate.dominance, gate.effects, gate.leak);
      return gate;
    }
  }
}

Provenance read_provenance(ByteReader& reader) {
  Provenance made;
  read_fields(reader, made.source, made.learned_at, made.training_rows, made.target, made.origin);
  reader.list(made.fixed_arcs, [&](Arc& arc) { read_fields(reader, arc.parent, arc.child); });
  reader.list(made.ignored,
              [&](IgnoredColumn& column) { read_fields(reader, column.name, column.reason); });
  read_fields(reader, made.settings);
  return made;
}

}  // namespace

Model read_version_1(ByteReader& reader) {
  std::vector<Node> nodes;
  reader.list(nodes, [&](Node& node) {
    read_variable(reader, node.variable);
    read_fields(reader, node.parents);
    node.distribution = read_distribution(reader);
    Statistics& statistics = node.statistics;
    read_fields(reader, statistics.counts, statistics.prior, statistics.concentrations);
  });
  Provenance provenance = read_provenance(reader);
  reader.finish();
  return {Network(std::move(nodes)), std::move(provenance)};
}

}  // namespace bayes
