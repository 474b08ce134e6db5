#pragma once

#include <memory>
#include <typeindex>
#include <vector>

#include "base/context.hpp"
#include "model/model.hpp"
#include "pg/cell.hpp"
#include "schema/state_matcher.hpp"
#include "storage/stored_model.hpp"

namespace bayes {
class FillTools;
}

namespace bayes::pg {

/// The memory that a model holds.
double bytes_in(const Model& model);

/// A decoded model and whatever has been compiled from it, shared by a backend's statements.
class LoadedModel {
 public:
  LoadedModel(Model model, const Digest& digest, MemoryBudget& memory);

  const Digest& digest() const { return digest_; }
  const Model& model() const { return model_; }
  const Network& network() const { return model_.network; }
  const StateMatcher& matcher(VariableId id);
  /// Throws `unknown_name` with suggestions, or with the reason why that column was left out.
  VariableId require_variable(std::string_view name) const;
  /// The variable of that name, or else the model's target. `argument` is where to name one.
  VariableId require_target(const std::optional<std::string>& name,
                            std::string_view argument) const;

  FillTools& tools(Context& context);

  /// The model's one `Part`, made on first use as `Part(model, context)` or `Part(network,
  /// context)`. A part holds reservations for its memory, and must not keep the context.
  template <class Part>
  Part& part(Context& context) {
    for (const auto& [type, part] : parts_) {
      if (type == typeid(Part)) return *static_cast<Part*>(part.get());
    }
    std::shared_ptr<Part> made;
    if constexpr (std::is_constructible_v<Part, const Network&, Context&>) {
      made = std::make_shared<Part>(network(), context);
    } else {
      made = std::make_shared<Part>(model_, context);
    }
    parts_.emplace_back(typeid(Part), made);
    return *made;
  }

 private:
  Model model_;
  Digest digest_;
  Reservation memory_;
  std::vector<std::unique_ptr<StateMatcher>> matchers_;
  std::vector<std::pair<std::type_index, std::shared_ptr<void>>> parts_;
  /// They use the part `Inference`, so they go first.
  std::shared_ptr<FillTools> tools_;
};

/// The model in a `bn.network` value, decoded only if no cached one has its digest. Decoding drops
/// the earlier versions from `table`, so that frequent updates do not fill the cache. Values from
/// no table count as versions of each other.
std::shared_ptr<LoadedModel> load_value(Datum value, Context& context, TableId table = {});

/// Null once the model has left the cache.
std::shared_ptr<LoadedModel> find_cached(const Digest& digest);

}  // namespace bayes::pg
