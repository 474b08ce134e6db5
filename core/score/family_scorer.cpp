#include "score/family_scorer.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <mutex>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/random.hpp"
#include "score/parent_set.hpp"

namespace bayes {
namespace {

/// 128 bits of hash stand for the family: a collision is less likely than a hardware fault.
using FamilyKey = std::pair<std::uint64_t, std::uint64_t>;

FamilyKey key_of_family(VariableId child, std::span<const VariableId> parents) {
  FamilyKey key{scramble(child + 1), scramble(~static_cast<std::uint64_t>(child))};
  for (const VariableId parent : parents) {
    key = {scramble(key.first + parent), scramble(key.second ^ parent) + key.first};
  }
  return key;
}

struct FamilyKeyHash {
  using is_avalanching = void;
  std::size_t operator()(const FamilyKey& key) const { return key.first; }
};

}  // namespace

/// In shards, so that threads rarely meet. A full shard starts afresh.
struct FamilyScorer::Cache {
  static constexpr std::size_t shard_count = 32;
  static constexpr std::size_t bytes_per_entry = 64;
  static constexpr std::size_t entries_per_claim = 256;

  struct alignas(64) Shard {
    std::mutex mutex;
    boost::unordered_flat_map<FamilyKey, double, FamilyKeyHash> scores;
    Reservation memory;
  };

  explicit Cache(MemoryBudget& memory)
      : shard_entries(std::min<std::size_t>(memory.limit() / 16, std::size_t{64} << 20) /
                      (shard_count * bytes_per_entry)) {
    for (Shard& shard : shards) shard.memory = Reservation(memory);
  }

  Shard& shard_of(const FamilyKey& key) { return shards[key.second % shard_count]; }

  void store(Shard& shard, const FamilyKey& key, double score) const {
    const std::lock_guard lock(shard.mutex);
    if (shard.scores.size() >= shard_entries) shard.scores.clear();
    if ((shard.scores.size() + 1) * bytes_per_entry > shard.memory.bytes()) {
      const std::size_t entries = std::min(shard.scores.size() + entries_per_claim, shard_entries);
      shard.memory.resize(static_cast<double>(entries * bytes_per_entry), "family scores");
    }
    shard.scores.emplace(key, score);
  }

  std::size_t shard_entries;
  std::array<Shard, shard_count> shards;
};

FamilyScorer::FamilyScorer(int size, double tolerance, Context& context)
    : size_(size),
      tolerance_(tolerance),
      context_(context),
      cache_(std::make_unique<Cache>(context.memory())) {}

FamilyScorer::~FamilyScorer() = default;

double FamilyScorer::score(VariableId child, std::span<const VariableId> parents) {
  const FamilyKey key = key_of_family(child, parents);
  Cache::Shard& shard = cache_->shard_of(key);
  {
    const std::lock_guard lock(shard.mutex);
    const auto found = shard.scores.find(key);
    if (found != shard.scores.end()) return found->second;
  }
  const double computed = compute(child, parents);
  cache_->store(shard, key, computed);
  return computed;
}

void FamilyScorer::remember(VariableId child, std::span<const VariableId> parents, double score) {
  const FamilyKey key = key_of_family(child, parents);
  cache_->store(cache_->shard_of(key), key, score);
}

double FamilyScorer::score(const Dag& dag) {
  std::vector<double> families(dag.size());
  context_.parallel_for(families.size(), [&](std::size_t index, int /*worker*/) {
    const auto child = static_cast<VariableId>(index);
    families[index] = score(child, sorted_parents(dag, child));
  });
  double total = 0;
  for (const double family : families) total += family;
  return total;
}

void FamilyScorer::score_additions(VariableId child, std::span<const VariableId> parents,
                                   std::span<const VariableId> candidates,
                                   std::span<double> scores) {
  for (std::size_t index = 0; index < candidates.size(); ++index) {
    context_.poll();
    scores[index] = compute(child, with_parent(parents, candidates[index]));
  }
}

double FamilyScorer::upper_bound(VariableId /*child*/, std::span<const VariableId> /*parents*/) {
  return std::numeric_limits<double>::infinity();
}

}  // namespace bayes
