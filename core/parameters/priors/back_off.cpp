#include "parameters/priors/back_off.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "parameters/cells.hpp"
#include "parameters/priors/back_off_level.hpp"

namespace bayes {
namespace {

using back_off::Axis;
using back_off::Level;

Axis axis_of(const Variable& variable, std::size_t stride) {
  const bool ordered = is_quantity(variable.codec.type) && variable.ordinary_states() > 2;
  return {static_cast<std::size_t>(variable.size()),
          ordered ? static_cast<std::size_t>(variable.ordinary_states()) : 0, stride};
}

/// What a parent alone tells about the child: the maximised log-likelihood of the child given that
/// parent, less min(count, 1) for each cell. As in AIC, that is about what noise would gain.
double relevance_of(const Axis& parent, std::span<const double> counts, std::size_t states) {
  std::vector<double> table(parent.states * states);
  for (std::size_t cell = 0; cell < counts.size();) {
    for (std::size_t target = 0; target < table.size(); target += states) {
      for (const std::size_t end = cell + parent.stride; cell < end;) {
        for (std::size_t state = 0; state < states; ++state)
          table[target + state] += counts[cell++];
      }
    }
  }
  double relevance = 0;
  for (std::size_t cpt_row = 0; cpt_row < table.size(); cpt_row += states) {
    const std::span<const double> cells(&table[cpt_row], states);
    const double total = std::accumulate(cells.begin(), cells.end(), 0.0);
    for (const double count : cells) {
      if (count > 0) relevance += count * std::log(count / total) - std::min(count, 1.0);
    }
  }
  return relevance;
}

/// The parents with several states, the most informative first; names break ties.
std::vector<Axis> rank_parents(std::span<const double> counts,
                               std::span<const Variable* const> family, Context& context) {
  const auto states = static_cast<std::size_t>(family.back()->size());
  std::vector<std::tuple<float, std::string_view, std::size_t>> keys;
  std::vector<Axis> axes;
  std::size_t stride = states;
  for (std::size_t parent = family.size() - 1; parent-- > 0; stride *= family[parent]->size()) {
    if (family[parent]->size() == 1) continue;
    context.poll();
    axes.push_back(axis_of(*family[parent], stride));
    keys.emplace_back(-relevance_of(axes.back(), counts, states), family[parent]->name,
                      keys.size());
  }
  std::ranges::sort(keys);
  std::vector<Axis> ranked;
  ranked.reserve(keys.size());
  for (const auto& key : keys) ranked.push_back(axes[std::get<2>(key)]);
  return ranked;
}

/// Where each CPT row of a table over `parents` begins in the caller's table.
std::vector<std::size_t> cpt_row_origins(std::span<const Axis> parents) {
  std::vector<std::size_t> origins{0};
  for (const Axis& parent : parents) {
    std::vector<std::size_t> finer;
    finer.reserve(origins.size() * parent.states);
    for (const std::size_t origin : origins) {
      for (std::size_t state = 0; state < parent.states; ++state) {
        finer.push_back(origin + state * parent.stride);
      }
    }
    origins = std::move(finer);
  }
  return origins;
}

std::vector<double> without_last_parent(std::span<const double> counts, std::size_t parent_states,
                                        std::size_t states) {
  std::vector<double> sums(counts.size() / parent_states);
  for (std::size_t cpt_row = 0; cpt_row * states < counts.size(); ++cpt_row) {
    const std::size_t target = cpt_row / parent_states * states;
    for (std::size_t state = 0; state < states; ++state) {
      sums[target + state] += counts[cpt_row * states + state];
    }
  }
  return sums;
}

/// The table for each number of leading parents, from none to all. `cells` is in the caller's
/// order.
std::vector<std::vector<double>> nested_tables(std::span<const double> cells,
                                               std::span<const Axis> parents,
                                               std::span<const std::size_t> origins,
                                               std::size_t states, Context& context) {
  std::vector<std::vector<double>> tables(parents.size() + 1);
  if (cells.empty()) return tables;
  tables.back().reserve(cells.size());
  for (const std::size_t origin : origins) {
    context.poll();
    const auto cpt_row = cells.subspan(origin, states);
    tables.back().insert(tables.back().end(), cpt_row.begin(), cpt_row.end());
  }
  for (std::size_t depth = parents.size(); depth > 0; --depth) {
    context.poll();
    tables[depth - 1] = without_last_parent(tables[depth], parents[depth - 1].states, states);
  }
  return tables;
}

/// What the child's own counts are shrunk toward: equal shares. Where the strength `is_tuned`, a
/// state that is far more common than the rest keeps its observed share. The rest can then be
/// shrunk hard toward each other without draining it.
std::vector<double> even_shares(std::span<const double> counts, bool is_tuned) {
  // A state is that common when its count exceeds both of these.
  constexpr double times_the_mean = 5;
  constexpr double least_count = 50;
  // Keeps every share positive when rounding leaves nothing for the rest.
  constexpr double least_left = 1e-15;
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  const double common = std::max(times_the_mean * total / std::ssize(counts), least_count);
  std::vector<double> shares(counts.size());
  double left = 1;
  double others = 0;
  for (std::size_t state = 0; state < counts.size(); ++state) {
    if (is_tuned && counts[state] > common) {
      left -= shares[state] = counts[state] / (total + 1);
    } else {
      ++others;
    }
  }
  std::ranges::replace(shares, 0.0, std::max(left, least_left) / others);
  return shares;
}

/// `smooth_table` for counts that are in pieces of evidence.
SmoothedTable smooth_evidence(std::span<const double> counts, std::span<const double> effect_sums,
                              std::span<const Variable* const> family,
                              std::optional<double> strength, Context& context) {
  const Axis child = axis_of(*family.back(), 1);
  const std::size_t states = child.states;
  const std::vector<Axis> parents = rank_parents(counts, family, context);
  const std::vector<std::size_t> origins = cpt_row_origins(parents);
  auto tables = nested_tables(counts, parents, origins, states, context);
  auto effects = nested_tables(effect_sums, parents, origins, states, context);

  const std::vector<double> even = even_shares(tables.front(), !strength);
  Level coarser{.estimate = even, .left_out = even};
  for (std::size_t depth = 0; depth <= parents.size(); ++depth) {
    Level level{std::move(tables[depth]), std::move(effects[depth])};
    back_off::smooth(level, coarser, std::span(parents).first(depth), child, strength, context);
    coarser = std::move(level);
  }

  const auto in_callers_order = [&](const std::vector<double>& ranked) {
    context.poll();
    std::vector<double> cells(counts.size());
    for (std::size_t cpt_row = 0; cpt_row < origins.size(); ++cpt_row) {
      std::copy_n(&ranked[cpt_row * states], states, &cells[origins[cpt_row]]);
    }
    return cells;
  };
  return {in_callers_order(coarser.prior), in_callers_order(coarser.estimate),
          in_callers_order(coarser.left_out)};
}

}  // namespace

std::vector<double> cpt_row_design_effects(std::span<const double> counts,
                                           std::span<const double> effect_sums,
                                           std::size_t states) {
  const std::vector<double> totals = cpt_row_sums(counts, states);
  std::vector<double> effects = cpt_row_sums(effect_sums, states);
  const double total = std::accumulate(totals.begin(), totals.end(), 0.0);
  const double overall = std::accumulate(effects.begin(), effects.end(), 0.0);
  for (std::size_t cpt_row = 0; cpt_row < totals.size(); ++cpt_row) {
    const bool is_known = totals[cpt_row] > 0 && effects[cpt_row] > 0;
    effects[cpt_row] = is_known      ? effects[cpt_row] / totals[cpt_row]
                       : overall > 0 ? overall / total
                                     : 1;
  }
  return effects;
}

SmoothedTable smooth_table(std::span<const double> counts, std::span<const double> effect_sums,
                           std::span<const Variable* const> family, std::optional<double> strength,
                           Context& context) {
  const Reservation memory = context.reserve(
      sizeof(double) * static_cast<double>(12 * counts.size() + 5 * effect_sums.size()),
      "smoothing a table");
  if (effect_sums.empty()) return smooth_evidence(counts, {}, family, strength, context);

  const auto states = static_cast<std::size_t>(family.back()->size());
  // Dividing a CPT row by its design effect counts it in pieces of evidence. Its pseudo-counts are
  // scaled back at the end, since the caller adds them to weights.
  const std::vector<double> units = cpt_row_design_effects(counts, effect_sums, states);
  std::vector<double> evidence(counts.size());
  std::vector<double> sums(counts.size());
  for (std::size_t cpt_row = 0, cell = 0; cpt_row < units.size(); ++cpt_row) {
    context.poll();
    for (; cell < (cpt_row + 1) * states; ++cell) {
      evidence[cell] = counts[cell] / units[cpt_row];
      sums[cell] = effect_sums[cell] / units[cpt_row] / units[cpt_row];
    }
  }
  SmoothedTable table = smooth_evidence(evidence, sums, family, strength, context);
  for (std::size_t cell = 0; cell < counts.size(); ++cell)
    table.prior[cell] *= units[cell / states];
  return table;
}

}  // namespace bayes
