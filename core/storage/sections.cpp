#include "storage/sections.hpp"

#include <limits>

namespace bayes {
namespace {

/// Stored models depend on these numbers.
enum class Tag : std::uint8_t {
  variables = 1,
  parents,
  distributions,
  statistics,
  provenance,
  regressions
};

/// Set in a section's head where a model without it would answer differently.
constexpr std::size_t must_understand = 1;

static_assert(member_count<Node> == 4, "each member of a node needs a section");

}  // namespace

void write_sections(const Model& model, ByteWriter& writer) {
  const auto section = [&](Tag tag, const auto& write) {
    writer.count(2 * static_cast<std::size_t>(tag) + must_understand);
    writer.with_length(write);
  };
  // The binding stops compiling when a model gains a member.
  const auto& [network, provenance, regressions] = model;
  const std::vector<Node>& nodes = network.nodes();
  const auto of_each_node = [&](auto Node::*member) {
    return [&writer, &nodes, member] {
      writer.count(nodes.size());
      for (const Node& node : nodes) writer.field(node.*member);
    };
  };
  section(Tag::variables, of_each_node(&Node::variable));
  section(Tag::parents, of_each_node(&Node::parents));
  section(Tag::distributions, of_each_node(&Node::distribution));
  section(Tag::statistics, of_each_node(&Node::statistics));
  section(Tag::provenance, [&writer, &made = provenance] { writer.field(made); });
  if (!regressions.empty())
    section(Tag::regressions, [&writer, &all = regressions] { writer.field(all); });
}

Model read_sections(ByteReader& reader) {
  std::vector<Node> nodes;
  Provenance provenance;
  std::vector<Regression> regressions;
  const auto of_each_node = [&](auto Node::*member) {
    if (reader.count(nodes.size()) != nodes.size()) throw_damaged();
    for (Node& node : nodes) reader.field(node.*member);
  };
  // Tags ascend, so that none comes twice and the variables come first.
  std::size_t last_tag = 0;
  std::size_t required_sections = 0;
  while (!reader.is_done()) {
    const std::size_t head = reader.count(std::numeric_limits<std::size_t>::max());
    const std::size_t tag = head / 2;
    if (tag <= std::exchange(last_tag, tag)) throw_damaged();
    reader.with_length([&] {
      if (tag > static_cast<std::size_t>(Tag::regressions)) {
        if ((head & must_understand) != 0) throw_newer_release("section");
        return reader.skip_rest();
      }
      if (tag <= static_cast<std::size_t>(Tag::provenance)) ++required_sections;
      switch (static_cast<Tag>(tag)) {
        case Tag::variables:
          return reader.list(nodes, [&](Node& node) { reader.field(node.variable); });
        case Tag::parents:
          return of_each_node(&Node::parents);
        case Tag::distributions:
          return of_each_node(&Node::distribution);
        case Tag::statistics:
          return of_each_node(&Node::statistics);
        case Tag::provenance:
          return reader.field(provenance);
        case Tag::regressions:
          return reader.field(regressions);
      }
    });
  }
  if (required_sections < static_cast<std::size_t>(Tag::provenance)) throw_damaged();
  return {Network(std::move(nodes)), std::move(provenance), std::move(regressions)};
}

}  // namespace bayes
