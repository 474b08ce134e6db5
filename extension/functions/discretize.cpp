#include "discretize/discretize.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "base/error.hpp"
#include "discretize/binned_variable.hpp"
#include "learning/prepare/column_judgement.hpp"
#include "pg/call.hpp"
#include "pg/relation.hpp"
#include "pg/sources/source.hpp"
#include "pg/spi.hpp"
#include "pg/sql_value.hpp"
#include "pg/text.hpp"

namespace bayes::pg {
namespace {

CutOptions read_cut_options(const Call& call) {
  CutOptions cutting{
      .method = choose("method", call.optional_text("method").value_or("auto"), cut_methods)};
  if (cutting.method == CutMethod::automatic && call.has("target")) cutting.method = CutMethod::mdl;
  if (const auto bins = call.optional_integer("bins")) {
    cutting.bins = static_cast<int>(require_range("bins", static_cast<double>(*bins), 1, max_bins));
  }
  Options options = call.options();
  if (cutting.method == CutMethod::accuracy) {
    cutting.search =
        choose("search", options.text("search").value_or("hill_climbing"), cut_searches);
    cutting.seed = options
                       .integer("seed", std::numeric_limits<std::int32_t>::min(),
                                std::numeric_limits<std::int32_t>::max())
                       .value_or(0);
  }
  options.reject_unknown();
  require_target_for(cutting.method, call.has("target"));
  return cutting;
}

/// The listed columns, or else all that may turn out to hold quantities.
std::vector<int> columns_to_bin(const Call& call, const Source& source, std::optional<int> target) {
  std::vector<int> columns;
  if (!call.has("columns")) {
    for (int column = 0; column < std::ssize(source.columns()); ++column) {
      const ColumnInfo& info = source.columns()[column];
      const bool is_category = info.type == ValueType::boolean || !info.declared_labels.empty();
      if (!is_category && info.objection.empty() && column != target) columns.push_back(column);
    }
    return columns;
  }
  for (const std::string& name : call.texts("columns")) {
    const int column = source.names().require(name, "column");
    if (column == target) {
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("the target {} cannot also be a column to bin", quote(name)));
    }
    if (std::ranges::count(columns, column) == 0) columns.push_back(column);
  }
  return columns;
}

[[noreturn]] void throw_nothing_to_bin() {
  throw Error(ErrorKind::unusable_data, "there is no column of numbers, dates or intervals to bin",
              "Keys are left out unless the argument \"columns\" lists them.");
}

std::vector<BinnedColumn> discretize_source(Call& call, const Source& source,
                                            const CutOptions& options) {
  std::optional<int> target;
  if (const auto name = call.optional_text("target"))
    target = source.names().require(*name, "column");
  std::vector<int> wanted = columns_to_bin(call, source, target);
  if (wanted.empty()) throw_nothing_to_bin();
  const int candidates = static_cast<int>(wanted.size());
  if (target) wanted.push_back(*target);
  const RawTable table = source.read(wanted, call.optional_text("weight"), call.context());

  std::vector<int> columns;
  for (int column = 0; column < candidates; ++column) {
    const RawColumn& raw = table.columns[column];
    const bool usable = is_quantity(raw.info.type) && raw.unreadable.empty();
    if (!usable && call.has("columns")) {
      throw Error(
          ErrorKind::wrong_object,
          fmt::format("column {} does not hold numbers, dates or intervals", quote(raw.info.name)),
          "Cast it in a query, or leave it out of the argument \"columns\".");
    }
    const bool is_worth_binning = !raw.numbers.empty() && !holds_codes(raw.info);
    if (usable && (call.has("columns") || is_worth_binning)) columns.push_back(column);
  }
  if (columns.empty()) throw_nothing_to_bin();
  return discretize(table, columns, target ? std::optional(candidates) : std::nullopt, options,
                    call.context());
}

std::string binning_expression(const Variable& variable) {
  std::string cuts;
  for (const double cut : variable.codec.cuts) {
    cuts += (cuts.empty() ? "" : ",") + format_value(cut, ValueType::real);
  }
  return fmt::format("bn.bin_value({0}, '{{{1}}}', '{2}') AS {0}", sql_identifier(variable.name),
                     cuts, name_of(variable.codec.type, value_types));
}

/// What `bin` and `bin_value` keep between rows.
struct BinLabels {
  SqlType value_type;
  /// The arguments from which `variable` was made.
  std::string cut_bytes{};
  std::optional<std::string> type_name{};
  /// Its labels are made as they are needed.
  Variable variable{};
};

BinLabels& labels_for_arguments(Call& call) {
  std::unique_ptr<BinLabels>& kept = call.kept<BinLabels>();
  if (!kept) kept = std::make_unique<BinLabels>(BinLabels{SqlType(call.argument_type("value"))});
  const std::string_view cut_bytes = bytes_of(call.datum("cuts"));
  const std::optional<std::string> type_name = call.optional_text("value_type");
  if (cut_bytes == kept->cut_bytes && type_name == kept->type_name) return *kept;

  Variable variable{.codec = {.coding = Coding::binned,
                              .type = type_name ? choose("value_type", *type_name, value_types)
                                                : kept->value_type.value_type(),
                              .cuts = call.numbers("cuts")}};
  if (!type_name && variable.codec.type == ValueType::text) variable.codec.type = ValueType::real;
  if (!is_quantity(variable.codec.type) || kept->value_type.value_type() == ValueType::boolean) {
    throw Error(ErrorKind::wrong_object, "only numbers, dates and intervals can be binned");
  }
  require_valid_cuts(variable.codec.cuts);
  variable.domain.states.resize(variable.codec.cuts.size() + 1);
  *kept = {kept->value_type, std::string(cut_bytes), type_name, std::move(variable)};
  return *kept;
}

}  // namespace

BN_FUNCTION(discretize) {
  const CutOptions options = read_cut_options(call);
  const Source source(call.text("source"));
  for (const auto& [variable, weights] : discretize_source(call, source, options)) {
    call.add_row({variable.name, name_of(options.method, cut_methods), variable.codec.cuts,
                  variable.domain.states, weights});
  }
  return call.finish_rows();
}

BN_FUNCTION(discretize_into) {
  const CutOptions options = read_cut_options(call);
  const NewRelation view = NewRelation::resolve(call.text("name"));
  view.require_free();
  const Source source(call.text("source"));
  const std::vector<BinnedColumn> binned = discretize_source(call, source, options);
  std::string columns;
  for (const ColumnInfo& column : source.columns()) {
    const auto found = std::ranges::find_if(
        binned, [&](const BinnedColumn& other) { return other.variable.name == column.name; });
    columns += columns.empty() ? "" : ", ";
    columns +=
        found == binned.end() ? sql_identifier(column.name) : binning_expression(found->variable);
  }
  // Under its name as written, a view of a temporary table becomes temporary itself.
  execute(fmt::format("CREATE VIEW {} AS SELECT {} FROM {}", view.written_name, columns,
                      source.from_clause()));
  return call.result(require_relation(view.written_name));
}

BN_FUNCTION(bin) {
  if (!call.has("value") || !call.has("cuts")) return call.result(std::nullopt);
  BinLabels& labels = labels_for_arguments(call);
  Variable& variable = labels.variable;
  const SqlValue value = labels.value_type.read(call.datum("value"));
  const std::optional<double> number =
      value.text ? parse_value(trim(*value.text), variable.codec.type) : value.number;
  if (!number || std::isnan(*number)) return call.result(std::nullopt);
  const State bin = variable.codec.bin_of(*number);
  std::string& label = variable.domain.states[bin];
  if (label.empty()) label = bin_label(variable.codec.cuts, bin, variable.codec.type);
  return call.result(label);
}

}  // namespace bayes::pg
