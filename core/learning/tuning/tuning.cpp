#include "learning/tuning/tuning.hpp"

#include <algorithm>
#include <numeric>

#include "data/row_sample.hpp"
#include "discretize/binned_variable.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "learning/tuning/joint_tuning.hpp"
#include "learning/tuning/target_tuning.hpp"

namespace bayes {
namespace {

/// Past the upper bound the choices change little, while each candidate reads all the rows. The
/// lower one holds however little memory there is.
constexpr std::size_t fewest_sampled_rows = 100;
constexpr std::size_t most_sampled_rows = 200'000;
/// Arcs outside the target's families matter only to rows with NULLs, so their search gets the
/// effort divided by this.
constexpr int effort_divisor_around_target = 10;

/// As many as fit in a quarter of the memory.
std::size_t most_tuning_rows(const Prepared& prepared, int classes, Context& context) {
  // Copies and other binnings of each column, and a few sets of beliefs about the target.
  const std::size_t bytes_per_row = 20 * prepared.variables.size() + 128 * (1 + classes);
  return std::clamp<std::size_t>(context.memory().limit() / 4 / bytes_per_row, fewest_sampled_rows,
                                 most_sampled_rows);
}

/// Gives `prepared` the cuts and NULL states that were chosen, summarised and coded over all rows.
void adopt_choices(const TuningData& tuning_data, const RawTable& table, Prepared& prepared,
                   Context& context) {
  const Reservation wider =
      context.reserve(2.0 * static_cast<double>(table.rows) * context.threads(), "the coded rows");
  context.parallel_for(prepared.variables.size(), [&](std::size_t index, int) {
    Variable& variable = prepared.variables[index];
    const Variable& chosen = tuning_data[static_cast<VariableId>(index)].variable;
    if (chosen.codec.cuts == variable.codec.cuts && chosen.size() == variable.size()) return;
    const RawColumn& column = table.columns[prepared.columns[index]];
    if (chosen.codec.cuts != variable.codec.cuts) {
      variable =
          binned_variable(chosen.name, source_values(column, table, context), chosen.codec.cuts);
      variable.codec.follows_values = true;
    }
    if (chosen.domain.null_state != unobserved && variable.domain.null_state == unobserved)
      add_null_state(variable);
    // Only rows that tuning did not see need coding.
    prepared.data.columns[index] = tuning_data.rows() == table.rows
                                       ? tuning_data[static_cast<VariableId>(index)].codes
                                       : encode(column, variable, table.rows);
  });
}

/// Constraints under which a search may complete the graph, but not change what it says of the
/// target given all the other variables.
Constraints around_target(const Dag& blanket, VariableId target, const Constraints& given,
                          const NameIndex& names) {
  ConstraintList list = given.list();
  list.required = blanket.arcs();
  for (VariableId child = 0; child < blanket.size(); ++child) {
    if (child != target && !blanket.has_arc(target, child)) {
      list.forbidden.push_back({target, child});
      continue;
    }
    for (VariableId parent = 0; parent < blanket.size(); ++parent) {
      if (parent != child && !blanket.has_arc(parent, child))
        list.forbidden.push_back({parent, child});
    }
  }
  return {std::move(list), names};
}

}  // namespace

Dag tune(const RawTable& table, Prepared& prepared, const PrepareOptions& columns,
         const StructureOptions& structure, const ParameterOptions& parameters, Context& context) {
  StructureOptions joint = structure;
  std::vector<bool> settled(prepared.variables.size());
  if (prepared.target) {
    const VariableId target = *prepared.target;
    const Column& labels = prepared.data.columns[target];
    const auto sample =
        sample_rows(table, &labels, most_tuning_rows(prepared, labels.states(), context),
                    structure.seed, context);
    TuningData tuning_data(table, sample, prepared, columns, context);
    tuning_data.adopt_informative_nulls(target);
    tuning_data.supervise_bins(target);
    const Dag blanket = tune_for_target(tuning_data, target, structure, context);
    adopt_choices(tuning_data, table, prepared, context);
    joint.constraints = around_target(blanket, target, structure.constraints, prepared.names);
    joint.order.effort /= effort_divisor_around_target;
    for (const Arc& arc : blanket.arcs()) settled[arc.parent] = settled[arc.child] = true;
  }
  const auto sample =
      sample_rows(table, nullptr, most_tuning_rows(prepared, 0, context), structure.seed, context);
  TuningData tuning_data(table, sample, prepared, columns, context);

  Dag dag = tune_joint(tuning_data, joint, settled, parameters, context);
  adopt_choices(tuning_data, table, prepared, context);
  return dag;
}

void supervise_bins(const RawTable& table, Prepared& prepared, const PrepareOptions& columns,
                    Context& context) {
  const auto is_binned = [](const Variable& variable) { return variable.is_binned(); };
  if (!prepared.target || std::ranges::none_of(prepared.variables, is_binned)) return;
  TuningData tuning_data(table, std::nullopt, prepared, columns, context);
  tuning_data.supervise_bins(*prepared.target);
  adopt_choices(tuning_data, table, prepared, context);
}

}  // namespace bayes
