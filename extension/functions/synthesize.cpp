#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "discretize/binned_variable.hpp"
#include "functions/training_input.hpp"
#include "learning/prepare/column_notices.hpp"
#include "pg/guard.hpp"
#include "pg/queries/row_writer.hpp"
#include "pg/relation.hpp"
#include "pg/spi.hpp"
#include "pg/table_filler.hpp"
#include "pg/text.hpp"
#include "repair/people.hpp"
#include "repair/synthesis.hpp"

namespace bayes::pg {
namespace {

using Kind = SyntheticColumn::Kind;

/// One column of the new table.
struct OutputColumn {
  enum class Filler : std::uint8_t { values, counter, zero, numbered_text, uuid, nulls };

  Variable variable;
  Filler filler;
  /// Its position in the table that was read; -1 if it was not.
  int column = -1;
  /// Whether its values are positions among the variable's states.
  bool has_levels = false;
  bool is_domain = false;
};

OutputColumn placeholder_for(const std::string& name, const SqlType& type) {
  using Filler = OutputColumn::Filler;
  const Variable any_text{.name = name, .domain = {"text"}};
  if (type.value_type() == ValueType::integer || type.value_type() == ValueType::real)
    return {empty_bins(name, ValueType::integer, {}), Filler::counter};
  if (type.is_string()) return {any_text, Filler::numbered_text};
  return {any_text, type.is_uuid() ? Filler::uuid : Filler::nulls};
}

OutputColumn output_for(const SyntheticColumn& synthetic, const RawColumn& raw) {
  const std::string& name = raw.info.name;
  OutputColumn output{{.name = name, .domain = {"false", "true"}, .codec = {.type = raw.info.type}},
                      OutputColumn::Filler::values,
                      synthetic.column,
                      true};
  if (is_quantity(raw.info.type)) {
    output.variable = empty_bins(name, raw.info.type, {});
    output.has_levels = false;
  } else if (!synthetic.labels.empty()) {
    output.variable.domain.states = synthetic.labels;
    // The table may hold that label itself.
    while (NameIndex(output.variable.domain.states).duplicate())
      output.variable.domain.states.back() = "(" + output.variable.domain.states.back() + ")";
  }
  output.variable.codec.notation = raw.info.notation;
  return output;
}

/// One for each of the source's columns.
std::vector<OutputColumn> plan_columns(const Source& source, const RawTable& table,
                                       const Synthesizer& synthesizer,
                                       std::span<const std::string> excluded, std::size_t min_count,
                                       Context& context) {
  std::vector<OutputColumn> outputs;
  std::vector<std::string> replaced;
  std::vector<std::string> emptied;
  std::vector<std::string> thinned;
  for (int position = 0; position < std::ssize(source.columns()); ++position) {
    const std::string& name = source.columns()[position].name;
    const auto synthetic = std::ranges::find(
        synthesizer.columns(), name,
        [&](const SyntheticColumn& column) { return table.columns[column.column].info.name; });
    const bool was_read = synthetic != synthesizer.columns().end();
    if (was_read && synthetic->kind != Kind::placeholder) {
      outputs.push_back(output_for(*synthetic, table.columns[synthetic->column]));
      if (synthetic->rare_values > 0) thinned.push_back(name);
      continue;
    }
    const SqlType type(source.sql_type(position));
    OutputColumn& output = outputs.emplace_back(placeholder_for(name, type));
    if (was_read) output.column = synthetic->column;
    // A count of the rows would pass for data, and outgrow a narrow type.
    if (was_read && synthetic->is_withheld_number && output.filler == OutputColumn::Filler::counter)
      output.filler = OutputColumn::Filler::zero;
    if (type.allows_null() && std::ranges::any_of(excluded, [&](const std::string& other) {
          return source.names().find(other) == position;
        }))
      output.filler = OutputColumn::Filler::nulls;
    if (output.filler == OutputColumn::Filler::nulls && !type.allows_null()) {
      throw Error(ErrorKind::unusable_data,
                  fmt::format("column \"{}\" would be NULL, which its type {} does not allow", name,
                              type.name()),
                  "Cast the column to its base type in the source, or leave it out.");
    }
    (output.filler == OutputColumn::Filler::nulls ? emptied : replaced).push_back(name);
  }
  for (int position = 0; position < std::ssize(outputs); ++position)
    outputs[position].is_domain =
        SqlType(source.sql_type(position)).base_type() != source.sql_type(position);
  std::string notice;
  const auto note = [&](const std::vector<std::string>& names, std::string_view what) {
    if (!names.empty())
      notice += fmt::format("{}{} in {}", notice.empty() ? "" : "; ", what, list_names(names, 30));
  };
  note(replaced, "fresh keys or placeholders replace the values");
  note(thinned, fmt::format("values that fewer than {} entities hold are replaced", min_count));
  note(emptied, "all values are NULL");
  if (!notice.empty()) context.notice(notice);
  return outputs;
}

/// Writes synthetic rows as values of the new table's types.
class SyntheticWriter {
 public:
  SyntheticWriter(std::vector<OutputColumn> outputs, const NewRelation& table, std::uint64_t seed,
                  Context& context)
      : outputs_(std::move(outputs)),
        model_(model_of(outputs_), {}, context.memory()),
        layout_(row_type_of(table.find()), -1, model_, context.memory()),
        writer_(layout_, model_),
        filler_(table.qualified_name, layout_.descriptor()),
        row_(layout_.columns()),
        random_(seed, hash_text("keys")) {}

  /// `values` are as `Synthesizer::draw` gives them.
  void add(std::span<const double> values) {
    const MemoryScope scope(writer_.scratch());
    ++rows_;
    for (VariableId id = 0; id < std::ssize(outputs_); ++id) {
      const double value = outputs_[id].column < 0 ? 0 : values[outputs_[id].column];
      if (!std::isnan(value) && write(id, value)) continue;
      row_.nulls[layout_.column_of(id)] = true;
      const OutputColumn::Filler filler = outputs_[id].filler;
      if (!std::isnan(value) && filler != OutputColumn::Filler::values &&
          filler != OutputColumn::Filler::nulls) {
        throw Error(ErrorKind::unusable_data,
                    fmt::format("the type of column \"{}\" can hold no placeholder for row {}",
                                outputs_[id].variable.name, rows_),
                    "Cast the column to text in the source, or leave it out.");
      }
    }
    filler_.add(row_.values.data(), row_.nulls.get());
  }
  bool checks_domains() const { return std::ranges::any_of(outputs_, &OutputColumn::is_domain); }
  TableFiller& filler() { return filler_; }

 private:
  /// The writer knows columns by a model's variables, whose distributions do not matter here.
  static Model model_of(const std::vector<OutputColumn>& outputs) {
    std::vector<Node> nodes;
    nodes.reserve(outputs.size());
    for (const OutputColumn& output : outputs)
      nodes.push_back({output.variable, {}, Deterministic{{0}}});
    return {Network(std::move(nodes))};
  }

  bool write(VariableId id, double value) {
    const OutputColumn& output = outputs_[id];
    switch (output.filler) {
      case OutputColumn::Filler::values:
        if (!output.has_levels) return writer_.write({id, 0, value}, row_);
        // The last label stands for the rare ones, and a short column may not hold it.
        return writer_.write({id, static_cast<State>(value)}, row_) ||
               writer_.write({id, random_.below(output.variable.size() - 1)}, row_);
      case OutputColumn::Filler::zero:
        return writer_.write({id, 0, 0}, row_) || writer_.write({id, 0, 1}, row_);
      case OutputColumn::Filler::counter:
        return writer_.write({id, 0, static_cast<double>(rows_)}, row_);
      case OutputColumn::Filler::numbered_text:
        return writer_.write_label(id, fmt::format("{} {}", output.variable.name, rows_), row_) ||
               writer_.write_label(id, std::to_string(rows_), row_) ||
               writer_.write_label(id, fmt::format("user{}@example.com", rows_), row_);
      case OutputColumn::Filler::uuid:
        return writer_.write_label(id, fmt::format("{:016x}{:016x}", random_(), rows_), row_);
      case OutputColumn::Filler::nulls:
        break;
    }
    return false;
  }

  std::vector<OutputColumn> outputs_;
  LoadedModel model_;
  RowLayout layout_;
  RowWriter writer_;
  TableFiller filler_;
  RowValues row_;
  Random random_;
  std::uint64_t rows_ = 0;
};

void write_rows(const Synthesizer& synthesizer, std::size_t width, std::size_t rows,
                SyntheticWriter& writer, Context& context) {
  constexpr std::size_t batches_per_round = 8;
  constexpr std::size_t values_per_batch = 50'000;
  // A small table has several batches too, so that it draws on all folds.
  const std::size_t size =
      std::clamp<std::size_t>(std::min(rows / 16, values_per_batch / width), 16, 4096);
  const std::size_t batches = (rows + size - 1) / size;
  const Reservation memory = context.reserve(
      static_cast<double>(sizeof(double) * std::min(2 * batches_per_round, batches) * size * width),
      "making rows");
  std::vector<std::vector<double>> ready;
  const auto write_ready = [&] {
    for (const std::vector<double>& batch : std::exchange(ready, {})) {
      for (std::size_t start = 0; start < batch.size(); start += width)
        writer.add(std::span(batch).subspan(start, width));
      writer.filler().flush();
    }
  };
  for (std::size_t first = 0; first < batches; first += batches_per_round) {
    context.progress("making rows", static_cast<double>(first) / static_cast<double>(batches));
    std::vector<std::vector<double>> drawn(std::min(batches_per_round, batches - first));
    // One round's rows are written while the next are drawn, unless that runs a user's code.
    if (writer.checks_domains()) write_ready();
    context.parallel_for(
        drawn.size(),
        [&](std::size_t index, int) {
          drawn[index] = synthesizer.draw(first + index,
                                          std::min(size, rows - (first + index) * size), context);
        },
        [&] {
          const ExitAfterUnwinding exit_after_unwinding;
          write_ready();
        });
    ready = std::move(drawn);
  }
  write_ready();
  writer.filler().finish();
}

}  // namespace

BN_FUNCTION(synthesize) {
  constexpr double most_rows = 1e12;
  constexpr double usual_min_count = 5;
  Context& context = call.context();
  const NewRelation destination = NewRelation::resolve(call.text("name"));
  destination.require_free();
  const auto min_count = static_cast<std::size_t>(require_range(
      "min_count", call.optional_number("min_count").value_or(usual_min_count), 1, 1e9));
  const std::optional<double> wanted = call.optional_number("n");
  require_range("n", wanted.value_or(0), 0, most_rows);
  const std::uint64_t seed = call.seed_or_random();
  Options options = call.options();
  // The source's snapshot must end before the table is made.
  std::optional<TrainingInput> input(std::in_place, call, options);
  if (input->columns.empty())
    throw Error(ErrorKind::unusable_data,
                "the source has no column to learn from, but for keys and excluded ones");
  OpenTraining real = input->open(RowSource::Need::rows, context);
  RawTable& table = real.training.table;
  const Reservation keys = context.reserve(static_cast<double>(sizeof(std::uint64_t) * table.rows),
                                           "the keys of the rows");
  suspect_entities(table, context);
  announce_doubts(table, context);
  std::vector<SyntheticColumn> columns;
  for (int position = 0; position < std::ssize(table.columns); ++position) {
    const std::string& name = table.columns[position].info.name;
    if (std::ranges::count(input->options.only_keys, name) > 0) continue;
    columns.push_back(
        {.column = position,
         .takes_any_label =
             SqlType(input->source.sql_type(input->source.names().require(name, "column")))
                 .is_string()});
  }
  const Synthesizer synthesizer(table, std::move(columns), min_count, seed, context);
  std::vector<OutputColumn> outputs = plan_columns(
      input->source, table, synthesizer,
      call.optional_texts("exclude").value_or(std::vector<std::string>()), min_count, context);
  const std::string from_clause = input->source.from_clause();
  real.source.reset();
  input.reset();

  execute(fmt::format("CREATE TABLE {} AS SELECT * FROM {} WITH NO DATA",
                      destination.qualified_name, from_clause));
  SyntheticWriter writer(std::move(outputs), destination, seed, context);
  write_rows(synthesizer, table.columns.size(),
             static_cast<std::size_t>(wanted.value_or(std::round(real.training.weight))), writer,
             context);
  return call.result(destination.find());
}

}  // namespace bayes::pg
