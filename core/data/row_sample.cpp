#include "data/row_sample.hpp"

#include <algorithm>
#include <cmath>

#include <hwy/contrib/sort/vqsort.h>

#include "data/row_selection.hpp"
#include "data/threshold_sampler.hpp"

namespace bayes {
namespace {

/// A row is taken when its lot is small enough, and the lot depends on how many equal rows came
/// before. Counting those needs the hashes sorted, so they are split over files that each fit.
class HashPartitions {
 public:
  static constexpr std::size_t most_sorted = 1 << 21;
  static constexpr std::size_t buffered = 512;

  HashPartitions(const RowStore& store, Context& context)
      : chunk_(std::min(most_sorted, context.memory().limit() / 16 / sizeof(std::uint64_t))),
        parts_(2 * store.rows() / chunk_ + 1),
        memory_(context.reserve(static_cast<double>(parts_.size() * (8192 + 8 * buffered) +
                                                    chunk_ * sizeof(std::uint64_t)),
                                "drawing a sample")) {
    for (Part& part : parts_) part.file = store.spill_factory()();
  }

  void add(std::uint64_t hash) {
    Part& part = parts_[(static_cast<__uint128_t>(hash) * parts_.size()) >> 64];
    part.buffer.push_back(hash);
    if (part.buffer.size() == buffered) part.flush();
  }

  /// Calls `visit(hash, copies)` once for each distinct hash, in ascending order.
  template <class Visit>
  void for_each_distinct(Context& context, Visit visit) {
    for (std::size_t index = 0; index < parts_.size(); ++index) {
      context.progress("drawing a sample",
                       static_cast<double>(index) / static_cast<double>(parts_.size()));
      const std::vector<Run> runs = count_copies(parts_[index], context);
      for (const Run& run : runs) visit(run.first, run.second);
      parts_[index].file.reset();
    }
  }

 private:
  using Run = std::pair<std::uint64_t, std::uint64_t>;

  struct Part {
    std::unique_ptr<SpillFile> file;
    std::vector<std::uint64_t> buffer;
    std::size_t written = 0;

    void flush() {
      file->write(std::as_bytes(std::span(buffer)));
      written += buffer.size();
      buffer.clear();
    }
  };

  /// In chunks, since one common row can put most of a table into one file.
  std::vector<Run> count_copies(Part& part, Context& context) const {
    part.flush();
    part.file->rewind();
    std::vector<Run> runs;
    std::vector<std::uint64_t> hashes;
    for (std::size_t left = part.written; left > 0; left -= hashes.size()) {
      context.poll();
      hashes.resize(std::min(left, chunk_));
      part.file->read(std::as_writable_bytes(std::span(hashes)));
      hwy::Sorter()(hashes.data(), hashes.size(), hwy::SortAscending());
      const auto earlier = std::ssize(runs);
      for (const std::uint64_t hash : hashes) {
        if (std::ssize(runs) == earlier || runs.back().first != hash) runs.emplace_back(hash, 0);
        ++runs.back().second;
      }
      std::inplace_merge(runs.begin(), runs.begin() + earlier, runs.end());
      std::size_t kept = 0;
      for (const Run& run : runs) {
        if (kept > 0 && runs[kept - 1].first == run.first) {
          runs[kept - 1].second += run.second;
        } else {
          runs[kept++] = run;
        }
      }
      runs.resize(kept);
    }
    return runs;
  }

  std::size_t chunk_;
  std::vector<Part> parts_;
  Reservation memory_;
};

/// How many rows to take of each content, by hash. Hashes are uniform, so their leading bits index
/// buckets of about one entry.
class Quotas {
 public:
  /// In ascending order of hash.
  void add(std::uint64_t hash, std::uint32_t copies) {
    hashes_.push_back(hash);
    copies_.push_back(copies);
  }

  void index() {
    starts_.resize(hashes_.size() + 2);
    for (const std::uint64_t hash : hashes_) ++starts_[bucket_of(hash) + 1];
    for (std::size_t bucket = 1; bucket < starts_.size(); ++bucket)
      starts_[bucket] += starts_[bucket - 1];
  }

  bool take(std::uint64_t hash) {
    const std::size_t bucket = bucket_of(hash);
    for (std::size_t entry = starts_[bucket]; entry < starts_[bucket + 1]; ++entry) {
      if (hashes_[entry] != hash || copies_[entry] == 0) continue;
      --copies_[entry];
      return true;
    }
    return false;
  }

 private:
  std::size_t bucket_of(std::uint64_t hash) const {
    return (static_cast<__uint128_t>(hash) * hashes_.size()) >> 64;
  }

  std::vector<std::uint64_t> hashes_;
  std::vector<std::uint32_t> copies_;
  std::vector<std::uint32_t> starts_;
};

/// A row's "ticket" is its hash with its chance of being drawn in the lowest bits, as a logarithm.
/// Sorted tickets are then all that the draw needs.
constexpr std::uint64_t chance_mask = 0xFFFF;
constexpr double chance_steps_per_halving = 1024;

std::vector<std::uint64_t> tickets_of(const RawTable& block, const Sampling& sampling,
                                      std::uint64_t seed, Context& context) {
  const auto code_of = [&](double weight) {
    const double steps = std::round(-chance_steps_per_halving * std::log2(sampling.chance(weight)));
    return static_cast<std::uint64_t>(std::min<double>(steps, chance_mask));
  };
  const std::uint64_t unweighted = code_of(1);
  std::vector<std::uint64_t> tickets = hash_contents(block, seed, context);
  for (std::size_t row = 0; row < tickets.size(); ++row) {
    tickets[row] = (tickets[row] & ~chance_mask) |
                   (block.weights.empty() ? unweighted : code_of(block.weights[row]));
  }
  return tickets;
}

Sampling sampling_for(RowStore& store, std::size_t rows, Context& context) {
  SamplingRate rate;
  if (store.is_weighted()) {
    store.for_each_block("weighing rows", context, [&](const RawTable& block) {
      for (const double weight : block.weights) rate.add(weight);
    });
  } else {
    rate.add(1, static_cast<double>(store.rows()));
  }
  return {rate.for_size(static_cast<double>(rows)), static_cast<double>(store.rows()),
          store.total_weight()};
}

}  // namespace

RawTable sample_rows(RowStore& store, std::size_t rows, std::uint64_t seed, Context& context) {
  const Sampling sampling = sampling_for(store, rows, context);
  const Reservation memory = context.reserve(28.0 * static_cast<double>(rows), "drawing a sample");
  Quotas quotas;
  std::size_t taken = 0;
  {
    HashPartitions partitions(store, context);
    store.for_each_block("hashing rows", context, [&](const RawTable& block) {
      for (const std::uint64_t ticket : tickets_of(block, sampling, seed, context)) {
        partitions.add(ticket);
      }
    });
    std::uint64_t code = 0;
    std::uint64_t last_winning_lot = ~std::uint64_t{0};
    partitions.for_each_distinct(context, [&](std::uint64_t ticket, std::uint64_t copies) {
      if (code != (ticket & chance_mask)) {
        code = ticket & chance_mask;
        const double chance = std::exp2(-static_cast<double>(code) / chance_steps_per_halving);
        last_winning_lot = static_cast<std::uint64_t>(std::min(chance, 1 - 0x1p-53) * 0x1p64);
      }
      std::uint32_t winners = 0;
      for (std::uint64_t copy = 0; copy < copies; ++copy) {
        context.poll_every(copy + 1);
        winners += lot_of(ticket, copy) <= last_winning_lot ? 1 : 0;
      }
      if (winners > 0) quotas.add(ticket, winners);
      taken += winners;
    });
  }
  quotas.index();

  RawTable sample = store.make_table(taken, context);
  sample.sampling = sampling;
  std::size_t filled = 0;
  std::vector<std::uint32_t> chosen;
  store.for_each_block("drawing a sample", context, [&](const RawTable& block) {
    const std::vector<std::uint64_t> tickets = tickets_of(block, sampling, seed, context);
    chosen.clear();
    for (std::uint32_t row = 0; row < tickets.size(); ++row) {
      if (quotas.take(tickets[row])) chosen.push_back(row);
    }
    copy_rows(block, chosen, sample, filled, context);
    filled += chosen.size();
  });
  return sample;
}

std::optional<TableSample> sample_rows(const RawTable& table, const Column* needed,
                                       std::size_t most, std::uint64_t seed, Context& context) {
  if (table.rows <= most && (needed == nullptr || !needed->has_nulls())) return std::nullopt;
  std::vector<std::uint32_t> rows = shuffled_rows(table, seed, context);
  if (needed != nullptr) {
    std::erase_if(rows, [&](std::uint32_t row) { return needed->at(row) == unobserved; });
  }
  Sampling sampling;
  if (rows.size() > most) {
    SamplingRate rate;
    for (const std::uint32_t row : rows) rate.add(table.weight(row));
    sampling.rate = rate.for_size(static_cast<double>(most));
    // A row's place in the shuffle is its lot.
    const auto places = static_cast<double>(rows.size());
    std::size_t kept = 0;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      const double lot = (static_cast<double>(place) + 0.5) / places;
      if (lot < sampling.chance(table.weight(rows[place]))) rows[kept++] = rows[place];
    }
    rows.resize(kept);
  }
  cancellable_sort(rows, std::less(), context);
  RawTable sample = select_rows(table, rows, context);
  weigh_as_evidence(sample, sampling);
  return TableSample{std::move(sample), std::move(rows)};
}

void weigh_as_evidence(RawTable& sample, const Sampling& sampling) {
  if (std::isinf(sampling.rate)) return;
  // A rate above 1 means weights below 1, which are not to be raised.
  const double unit = std::min(1.0, 1 / sampling.rate);
  for (double& weight : sample.weights) weight = unit * std::max(sampling.rate * weight, 1.0);
  double& observation = sample.entities.observation_weight;
  observation = std::max(1.0, observation * std::min(sampling.rate, 1.0));
}

}  // namespace bayes
