#include "format/limits.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/overloaded.hpp"

namespace bayes {
namespace {

// Upper bounds on the text form, punctuation and COPY's escapes included.
constexpr double number_bytes = 28;
constexpr double object_bytes = 64;

double string_bytes(std::string_view text) {
  const auto escaped = std::count_if(text.begin(), text.end(), [](char byte) {
    return byte < ' ' || byte > '~' || byte == '"' || byte == '\\';
  });
  return static_cast<double>(text.size() + 6 * escaped + 4);
}

double numbers_bytes(const std::vector<double>& numbers) {
  return number_bytes * static_cast<double>(numbers.size());
}

struct LabelBytes {
  double name = 0;
  double all_states = 0;
  double longest_state = 0;
};

LabelBytes label_bytes(const Variable& variable) {
  LabelBytes bytes{.name = string_bytes(variable.name)};
  for (const std::string& state : variable.states) {
    bytes.all_states += string_bytes(state);
    bytes.longest_state = std::max(bytes.longest_state, string_bytes(state));
  }
  return bytes;
}

/// A row names each parent and its state, and a cell names its own.
double sparse_bytes(const Node& node, const SparseTable& table,
                    const std::vector<LabelBytes>& labels) {
  double row_bytes = object_bytes + number_bytes;
  for (const VariableId parent : node.parents) {
    row_bytes += labels[parent].name + labels[parent].longest_state;
  }
  std::vector<double> state_bytes;
  for (const std::string& state : node.variable.states) state_bytes.push_back(string_bytes(state));
  double bytes = object_bytes + row_bytes * static_cast<double>(table.configurations.size()) +
                 numbers_bytes(table.own) + numbers_bytes(table.fallback);
  for (const State state : table.states) bytes += state_bytes[state];
  return bytes;
}

double distribution_bytes(const Network& network, VariableId id,
                          const std::vector<LabelBytes>& labels) {
  const Node& node = network.node(id);
  if (const auto* table = std::get_if<Table>(&node.distribution)) {
    return numbers_bytes(table->probabilities);
  }
  if (const auto* function = std::get_if<Deterministic>(&node.distribution)) {
    return labels[id].longest_state * static_cast<double>(function->outcomes.size());
  }
  if (const auto* table = std::get_if<SparseTable>(&node.distribution)) {
    return sparse_bytes(node, *table, labels);
  }
  // A split and a noisy effect both name a parent and each of its states.
  const auto parent_bytes = [&](int position) {
    const VariableId parent = node.parents[position];
    return object_bytes + labels[parent].name + labels[parent].all_states +
           number_bytes * network.states(parent);
  };
  double bytes = 0;
  if (const auto* graph = std::get_if<DecisionGraph>(&node.distribution)) {
    for (const auto& split : graph->splits) bytes += parent_bytes(split.parent);
    return bytes + numbers_bytes(graph->leaves) +
           object_bytes * static_cast<double>(graph->leaves.size()) / network.states(id);
  }
  const auto& noisy = std::get<Noisy>(node.distribution);
  for (int position = 0; position < std::ssize(noisy.effects); ++position) {
    bytes += parent_bytes(position) + numbers_bytes(noisy.effects[position]);
  }
  return bytes + labels[id].all_states + numbers_bytes(noisy.leak);
}

double description_bytes(const Node& node, const std::vector<LabelBytes>& labels) {
  const Variable& variable = node.variable;
  double bytes = 8 * object_bytes + string_bytes(variable.note) + numbers_bytes(variable.cuts) +
                 numbers_bytes(node.statistics.counts) + numbers_bytes(node.statistics.prior) +
                 numbers_bytes(node.statistics.concentrations) +
                 numbers_bytes(node.statistics.imputed) +
                 numbers_bytes(node.statistics.design_effects) +
                 2 * numbers_bytes(node.statistics.random_groups.totals) +
                 numbers_bytes(variable.pooled_weights);
  for (const BinSummary& bin : variable.bins)
    bytes += 3 * object_bytes + numbers_bytes(bin.quantiles) + numbers_bytes(bin.weights);
  for (const std::string& value : variable.pooled_values) bytes += string_bytes(value);
  for (const VariableId parent : node.parents) bytes += labels[parent].name;
  return bytes;
}

double provenance_bytes(const Provenance& provenance, const std::vector<LabelBytes>& labels) {
  double bytes =
      6 * object_bytes + string_bytes(provenance.source) + string_bytes(provenance.target);
  for (const Arc& arc : provenance.fixed_arcs) {
    bytes += object_bytes + labels[arc.parent].name + labels[arc.child].name;
  }
  for (const IgnoredColumn& column : provenance.ignored) {
    bytes += object_bytes + string_bytes(column.name) + string_bytes(column.reason);
  }
  for (const auto& [key, setting] : provenance.settings) {
    const auto* text = std::get_if<std::string>(&setting);
    bytes += string_bytes(key) + (text != nullptr ? string_bytes(*text) : number_bytes);
  }
  return bytes;
}

/// What reading the text form counts against `max_file_cells`.
double cells_to_read(const Distribution& distribution) {
  const std::size_t cells =
      std::visit(Overloaded{[](const Table& table) { return table.probabilities.size(); },
                            [](const Deterministic& function) { return function.outcomes.size(); },
                            [](const SparseTable& table) {
                              return table.own.size() + table.spare.size() + table.fallback.size();
                            },
                            [](const DecisionGraph& graph) {
                              std::size_t count = graph.leaves.size();
                              for (const auto& split : graph.splits) count += split.branches.size();
                              return count;
                            },
                            [](const Noisy& noisy) {
                              std::size_t count = noisy.leak.size();
                              for (const auto& effect : noisy.effects) count += effect.size();
                              return count;
                            }},
                 distribution);
  return static_cast<double>(cells);
}

bool is_plain_ascii(std::string_view text) {
  unsigned char seen = 0;
  for (const unsigned char byte : text) seen |= byte | static_cast<unsigned char>(byte - 1);
  return seen < 0x80;
}

void validate_provenance(const Model& model, Context& context) {
  const Network& network = model.network;
  const Provenance& provenance = model.provenance;
  const auto require = [](bool holds, std::string_view fault) {
    if (!holds) throw Error(ErrorKind::malformed_input, fmt::format("the model's {}", fault));
  };
  // The end of the year 9999, which every date type holds.
  constexpr double latest_time = 253'402'300'800;
  require(provenance.learned_at >= 0 && provenance.learned_at < latest_time,
          "time of learning is out of range");
  require(provenance.training_rows >= 0 && std::isfinite(provenance.training_rows),
          "count of training rows is negative or not finite");
  require(provenance.target.empty() || network.names().find_exact(provenance.target).has_value(),
          "target is not one of its variables");
  for (const Arc& arc : provenance.fixed_arcs) {
    context.poll();
    require(std::min(arc.parent, arc.child) >= 0 &&
                std::max(arc.parent, arc.child) < network.size() &&
                network.dag().has_arc(arc.parent, arc.child),
            "fixed arcs are not all among its arcs");
  }
}

}  // namespace

void require_storable(const Model& model, Context& context) {
  validate_provenance(model, context);
  const Network& network = model.network;
  std::vector<LabelBytes> labels;
  labels.reserve(network.size());
  for (const Node& node : network.nodes()) {
    context.poll();
    labels.push_back(label_bytes(node.variable));
  }
  double bytes = provenance_bytes(model.provenance, labels);
  double cells = 0;
  for (VariableId id = 0; id < network.size(); ++id) {
    context.poll();
    cells += cells_to_read(network.node(id).distribution);
    bytes += labels[id].name + labels[id].all_states + 2 * labels[id].longest_state +
             description_bytes(network.node(id), labels) + distribution_bytes(network, id, labels);
  }
  if (cells > max_file_cells || bytes > max_text_bytes) {
    throw Error(
        ErrorKind::limit_exceeded,
        fmt::format("the model is too large to store: it has {} probabilities and up to {} "
                    "of text, and the limits are {} and {}",
                    cells, format_bytes(bytes), max_file_cells, format_bytes(max_text_bytes)),
        "Give the largest variables fewer parents or states, or a compact distribution.");
  }
}

void require_text(std::string_view text, Context& context) {
  constexpr std::size_t piece_bytes = 1 << 16;
  constexpr std::size_t longest_character = 4;
  while (!text.empty()) {
    std::size_t end = std::min(text.size(), piece_bytes);
    const std::size_t last_end = std::min(text.size(), end + longest_character);
    while (end < last_end && (text[end] & 0xC0) == 0x80) ++end;
    const std::string_view piece = text.substr(0, end);
    if (!is_plain_ascii(piece) && (piece.find('\0') != std::string_view::npos || !is_utf8(piece))) {
      throw Error(ErrorKind::malformed_input,
                  "the model holds a zero byte or text that is not valid UTF-8");
    }
    text.remove_prefix(end);
    context.poll();
  }
}

void MemoryMeter::grow() {
  constexpr double step = 1 << 14;
  context_.poll();
  reservation_.resize(used_ + step, purpose_);
  reserved_ = used_ + step;
}

}  // namespace bayes
