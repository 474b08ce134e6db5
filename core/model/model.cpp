#include "model/model.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"

namespace bayes {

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

}  // namespace bayes
