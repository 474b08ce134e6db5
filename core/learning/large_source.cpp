#include "learning/large_source.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/random.hpp"
#include "data/marginal_table.hpp"
#include "data/row_sample.hpp"
#include "parameters/fit.hpp"
#include "parameters/inferred_completion.hpp"
#include "parameters/simple_completion.hpp"

namespace bayes {
namespace {

Model recount(Model model, RowStore& store, const ParameterOptions& options, Context& context) {
  const std::vector<Variable> variables = variables_of(model.network);
  FamilyCounts counts(variables, model.network.dag(), context);
  std::uint64_t batch = 0;
  store.for_each_block("counting all rows", context, [&](const RawTable& block) {
    count_under(model.network, encode(block, variables, context), options, batch++, counts,
                context);
  });
  return with_counts(std::move(model), counts, options, context);
}

}  // namespace

std::size_t rows_that_fit(std::size_t bytes_per_row, std::size_t memory_limit) {
  // The raw rows, their states, merged and completed copies, bitmaps, and sort keys beside them.
  const std::size_t working_bytes = 6 * bytes_per_row + 64;
  return std::max<std::size_t>(memory_limit / 4 * 3 / working_bytes, 100);
}

void count_under(const Network& network, const Dataset& rows, const ParameterOptions& options,
                 std::uint64_t batch, FamilyCounts& counts, Context& context) {
  if (!rows.has_nulls()) return counts.add(rows, context);
  switch (options.missing) {
    case Missing::drop_rows: {
      std::vector<std::uint32_t> complete;
      for (std::uint32_t row = 0; row < rows.rows; ++row) {
        const auto is_null = [&](const Column& column) { return column.at(row) == unobserved; };
        if (std::ranges::none_of(rows.columns, is_null)) complete.push_back(row);
      }
      return counts.add(select_rows(rows, complete, context), context);
    }
    case Missing::mode:
      return counts.add(fill_with_modes(rows, variables_of(network), context), context);
    case Missing::hard_em:
      return counts.add(fill_with_likeliest(network, rows, context), context);
    default:
      return counts.add(fill_with_draws(network, rows, 1, scramble(options.seed) + batch, context),
                        context);
  }
}

Model with_counts(Model model, const FamilyCounts& counts, const ParameterOptions& options,
                  Context& context) {
  FittedNetwork fitted = fit_parameters(variables_of(model.network), counts, options, context);
  model.provenance.training_rows = fitted.rows;
  fitted.report.merge(model.provenance.settings);
  model.provenance.settings = std::move(fitted.report);
  return {std::move(fitted.network), std::move(model.provenance)};
}

std::optional<Model> model_from_counts(RowStore& store,
                                       const std::function<Model(const RawTable&)>& make_model,
                                       const ParameterOptions& options, Context& context) {
  const RawTable outline = store.make_table(0, context);
  const auto is_uncoded = [](const RawColumn& column) {
    return column.dense || !column.unreadable.empty();
  };
  if (store.rows() * store.bytes_per_row() <= few_rows_bytes ||
      std::ranges::any_of(outline.columns, is_uncoded)) {
    return std::nullopt;
  }
  std::vector<std::vector<double>> totals;
  for (const RawColumn& column : outline.columns) totals.emplace_back(column.codes.states() + 1);
  store.for_each_block("counting values", context, [&](const RawTable& block) {
    context.parallel_for(totals.size(), [&](std::size_t position, int) {
      const std::vector<double> more = code_weights(block.columns[position].codes, block.weights);
      std::ranges::transform(totals[position], more, totals[position].begin(), std::plus());
    });
  });
  if (std::ranges::any_of(totals, [](const auto& column) { return column.back() > 0; }))
    return std::nullopt;
  Model model = make_model(marginal_table(outline.columns, totals, context));
  const auto has_gaps = [](const Node& node) { return node.variable.null_fraction > 0; };
  if (std::ranges::any_of(model.network.nodes(), has_gaps)) return std::nullopt;
  return recount(std::move(model), store, options, context);
}

Model model_from_store(RowStore& store, const std::function<Model(const RawTable&)>& make_model,
                       const ParameterOptions& options, Context& context) {
  store.require_rows();
  const std::size_t capacity = rows_that_fit(store.bytes_per_row(), context.memory().limit());
  if (store.rows() <= capacity) return make_model(store.take_all(context));

  std::size_t sampled = 0;
  Model model = [&] {
    const RawTable sample = sample_rows(store, capacity, options.seed, context);
    sampled = sample.rows;
    context.notice(fmt::format(
        "{} rows do not fit in bn.memory_limit: bins and arcs come from a sample of {}, and "
        "probabilities from all rows",
        store.rows(), sampled));
    return make_model(sample);
  }();
  model.provenance.settings["sample_rows"] = static_cast<double>(sampled);
  return recount(std::move(model), store, options, context);
}

}  // namespace bayes
