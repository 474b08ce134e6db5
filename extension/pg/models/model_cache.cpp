#include "pg/models/model_cache.hpp"

#include <algorithm>
#include <list>

#include <fmt/core.h>

#include "base/error.hpp"
#include "format/binary.hpp"
#include "pg/guard.hpp"
#include "pg/text.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

struct CachedModel {
  Digest digest;
  std::shared_ptr<LoadedModel> model;
};

/// Most recently used first.
std::list<CachedModel>& cached_models() {
  static auto* const models = new std::list<CachedModel>;
  return *models;
}

/// Drops the least recently used models that no query holds, while `crowded()`.
template <class Crowded>
void evict_while(Crowded crowded) {
  auto& models = cached_models();
  for (auto entry = models.end(); entry != models.begin() && crowded();) {
    if ((--entry)->model.use_count() == 1) entry = models.erase(entry);
  }
}

void make_room(MemoryBudget& memory) {
  constexpr std::size_t most_models = 64;
  memory.set_reclaimer([] { evict_while([] { return true; }); });
  evict_while(
      [&] { return cached_models().size() >= most_models || memory.used() > memory.limit() / 4; });
}

Digest digest_of(Datum value) {
  auto* stored = reinterpret_cast<varlena*>(DatumGetPointer(value));
  if (VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored)) {
    stored = guarded([&] { return detoast_attr_slice(stored, 0, stored_header_bytes); });
  }
  return stored_digest(bytes_of(PointerGetDatum(stored)));
}

}  // namespace

LoadedModel::LoadedModel(Model model, MemoryBudget& memory)
    : model_(std::move(model)),
      memory_(memory.reserve(static_cast<double>(model_.network.bytes()), "the model")),
      matchers_(model_.network.size()) {}

const StateMatcher& LoadedModel::matcher(VariableId id) {
  if (!matchers_[id]) matchers_[id] = std::make_unique<StateMatcher>(network().variable(id));
  return *matchers_[id];
}

VariableId LoadedModel::require_variable(std::string_view name) const {
  if (const auto id = network().names().find(name)) return *id;
  for (const IgnoredColumn& column : model_.provenance.ignored) {
    if (fold(column.name) != fold(name)) continue;
    throw Error(
        ErrorKind::unknown_name,
        fmt::format("column {} was left out of the model: {}", quote(name), column.reason),
        "To keep it, give it an entry in the argument \"variables\" when learning; {} will do.");
  }
  return network().names().require(name, "variable");
}

std::shared_ptr<LoadedModel> load_value(Datum value, Context& context) {
  auto& models = cached_models();
  const Digest digest = digest_of(value);
  const auto found = std::ranges::find(models, digest, &CachedModel::digest);
  if (found != models.end()) {
    models.splice(models.begin(), models, found);
    return found->model;
  }
  make_room(context.memory());
  const auto size = static_cast<double>(guarded([&] { return toast_raw_datum_size(value); }));
  const Reservation stored_copy = context.reserve(size, "reading the model");
  auto model =
      std::make_shared<LoadedModel>(decode_model(bytes_of(value), context), context.memory());
  models.push_front({digest, model});
  return model;
}

}  // namespace bayes::pg
