#include "pg/models/model_cache.hpp"

#include <list>
#include <map>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/members.hpp"
#include "pg/guard.hpp"
#include "pg/text.hpp"
#include "predict/fill_tools.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

/// A backend's decoded models by their digests. The memory budget is its only bound.
class ModelCache {
 public:
  /// Never destroyed: its models outlive the memory contexts of an exiting process.
  static ModelCache& instance() {
    static auto* const cache = new ModelCache;
    return *cache;
  }

  std::shared_ptr<LoadedModel> find(const Digest& digest) {
    const auto found = index_.find(digest);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.end(), entries_, found->second);
    return found->second->model;
  }

  void make_room(TableId table, MemoryBudget& memory) {
    memory.set_reclaimer([this] { evict([](const Entry&) { return true; }); });
    evict([&](const Entry& entry) { return entry.table == table; });
    evict([&](const Entry&) { return memory.used() > memory.limit() / 4; });
  }

  void add(const std::shared_ptr<LoadedModel>& model, TableId table) {
    // In this order a failed allocation changes nothing.
    std::list<Entry> added{{model, table}};
    index_.emplace(model->digest(), added.begin());
    entries_.splice(entries_.end(), added);
  }

 private:
  struct Entry {
    std::shared_ptr<LoadedModel> model;
    TableId table;
  };

  /// Spares the models that a query holds.
  template <class Unwanted>
  void evict(Unwanted unwanted) {
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      if (unwanted(*entry) && entry->model.use_count() == 1) {
        index_.erase(entry->model->digest());
        entry = entries_.erase(entry);
      } else {
        ++entry;
      }
    }
  }

  /// Least recently used first.
  std::list<Entry> entries_;
  std::map<Digest, std::list<Entry>::iterator> index_;
};

/// All that a cached model holds, apart from what its parts reserve as they grow.
double cached_bytes(const Model& model) {
  // The empty parts, which outweigh a small network.
  constexpr std::size_t per_model = 16 << 10;
  constexpr std::size_t per_variable = 1 << 10;
  return bytes_in(model) + static_cast<double>(per_model + per_variable * model.network.size());
}

Digest digest_of(Datum value) {
  auto* stored = reinterpret_cast<varlena*>(DatumGetPointer(value));
  if (VARATT_IS_EXTERNAL(stored) || VARATT_IS_COMPRESSED(stored)) {
    stored = guarded([&] { return detoast_attr_slice(stored, 0, stored_header_bytes); });
  }
  return stored_digest(bytes_of(PointerGetDatum(stored)));
}

}  // namespace

double bytes_in(const Model& model) {
  // The binding stops compiling when a model gains a member.
  const auto& [network, provenance, regressions, rules, dynamics, decisions, utilities] = model;
  return static_cast<double>(network.bytes() + heap_bytes(provenance) + heap_bytes(regressions) +
                             heap_bytes(rules) + heap_bytes(dynamics) + heap_bytes(decisions) +
                             heap_bytes(utilities));
}

LoadedModel::LoadedModel(Model model, const Digest& digest, MemoryBudget& memory)
    : model_(std::move(model)),
      digest_(digest),
      memory_(memory.reserve(cached_bytes(model_), "the model")),
      matchers_(model_.network.size()) {}

const StateMatcher& LoadedModel::matcher(VariableId id) {
  if (!matchers_[id]) matchers_[id] = std::make_unique<StateMatcher>(network().variable(id));
  return *matchers_[id];
}

VariableId LoadedModel::require_target(const std::optional<std::string>& name,
                                       std::string_view argument) const {
  if (name || !model_.provenance.target.empty())
    return require_variable(name.value_or(model_.provenance.target));
  throw Error(ErrorKind::invalid_argument, "the model has no target",
              fmt::format("Name the variable to predict in the argument {}.", quote(argument)));
}

FillTools& LoadedModel::tools(Context& context) {
  if (!tools_) tools_ = std::make_shared<FillTools>(model_, part<Inference>(context));
  return *tools_;
}

VariableId LoadedModel::require_variable(std::string_view name) const {
  if (const auto id = network().names().find(name)) return *id;
  for (const Utility& utility : model_.utilities) {
    if (fold(utility.name) != fold(name)) continue;
    throw Error(ErrorKind::wrong_object,
                fmt::format("{} is a utility, and has no states", quote(name)),
                "bn.moments gives its expected value, and bn.decide that of all utilities.");
  }
  for (const IgnoredColumn& column : model_.provenance.ignored) {
    if (fold(column.name) != fold(name)) continue;
    throw Error(
        ErrorKind::unknown_name,
        fmt::format("column {} was left out of the model: {}", quote(name), column.reason),
        "To keep it, give it an entry in the argument \"variables\" when learning; {} will do.");
  }
  return network().names().require(name, "variable");
}

std::shared_ptr<LoadedModel> load_value(Datum value, Context& context, TableId table) {
  ModelCache& cache = ModelCache::instance();
  const Digest digest = digest_of(value);
  if (auto cached = cache.find(digest)) return cached;
  cache.make_room(table, context.memory());
  const auto size = static_cast<double>(guarded([&] { return toast_raw_datum_size(value); }));
  const Reservation stored_copy = context.reserve(size, "reading the model");
  auto model = std::make_shared<LoadedModel>(decode_model(bytes_of(value), context), digest,
                                             context.memory());
  cache.add(model, table);
  return model;
}

std::shared_ptr<LoadedModel> find_cached(const Digest& digest) {
  return ModelCache::instance().find(digest);
}

}  // namespace bayes::pg
