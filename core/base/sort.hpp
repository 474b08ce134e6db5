#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <vector>

#include "base/context.hpp"

// Sorting whose length the user controls. No library sort can be cancelled, so a long list is split
// as in quicksort until each stretch takes a few milliseconds.

namespace bayes {

/// `sort_short` sorts a stretch of at most `longest` items, which is over 100.
template <class Item, class Less, class SortShort>
void cancellable_sort(std::span<Item> items, Less less, Context& context, std::size_t longest,
                      SortShort sort_short) {
  context.poll();
  if (items.size() <= longest) return sort_short(items);
  // Moves the items for which `is_low` holds to the front, without branching.
  const auto partition = [&](std::span<Item> stretch, auto is_low) {
    std::size_t front = 0;
    for (std::size_t index = 0; index < stretch.size(); ++index) {
      context.poll_every(index);
      std::swap(stretch[index], stretch[front]);
      front += is_low(stretch[front]) ? 1 : 0;
    }
    return front;
  };
  std::vector<std::span<Item>> stretches{items};
  while (!stretches.empty()) {
    const std::span<Item> stretch = stretches.back();
    stretches.pop_back();
    context.poll();
    if (stretch.size() <= longest) {
      sort_short(stretch);
      continue;
    }
    constexpr std::size_t samples = 101;
    std::vector<Item> sample;
    for (std::size_t index = 0; index < samples; ++index) {
      sample.push_back(stretch[index * (stretch.size() / samples)]);
    }
    std::sort(sample.begin(), sample.end(), less);
    const Item& pivot = sample[samples / 2];
    std::size_t split = partition(stretch, [&](const Item& item) { return less(item, pivot); });
    if (split > 0) {
      stretches.push_back(stretch.first(split));
    } else {
      // The pivot is the least, so its equals are in place once they are in front.
      split = partition(stretch, [&](const Item& item) { return !less(pivot, item); });
    }
    stretches.push_back(stretch.subspan(split));
  }
}

template <std::ranges::contiguous_range Items, class Less>
void cancellable_sort(Items&& items, Less less, Context& context) {
  constexpr std::size_t longest = 8192;
  cancellable_sort(std::span(items), less, context, longest, [&](auto stretch) {
    if (!std::is_sorted(stretch.begin(), stretch.end(), less))
      std::sort(stretch.begin(), stretch.end(), less);
  });
}

/// A hash, and a row.
using KeyedRow = std::pair<std::uint64_t, std::uint32_t>;

/// By hash, and equal hashes by `less` on their rows. Hashes spread evenly, so their leading bits
/// make buckets for all threads. Takes as much memory again, which the caller reserves.
template <class Less = std::less<>>
void sort_by_hash(std::vector<KeyedRow>& rows, Context& context, Less less = {}) {
  const int bits = rows.size() > 1 << 16 ? 10 : 8;
  std::vector<std::size_t> next((1U << bits) + 1);
  for (const KeyedRow& row : rows) ++next[(row.first >> (64 - bits)) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  const std::vector<std::size_t> starts = next;
  std::vector<KeyedRow> sorted(rows.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    context.poll_every(index);
    sorted[next[rows[index].first >> (64 - bits)]++] = rows[index];
  }
  const auto before = [&](const KeyedRow& left, const KeyedRow& right) {
    return left.first != right.first ? left.first < right.first : less(left.second, right.second);
  };
  context.parallel_for(starts.size() - 1, [&](std::size_t bucket, int /*worker*/) {
    cancellable_sort(std::span(sorted.data() + starts[bucket], sorted.data() + starts[bucket + 1]),
                     before, context);
  });
  rows = std::move(sorted);
}

}  // namespace bayes
