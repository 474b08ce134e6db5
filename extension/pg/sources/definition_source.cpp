#include "pg/sources/definition_source.hpp"

#include <optional>
#include <vector>

#include <fmt/core.h>

#include "base/error.hpp"
#include "format/json/authoring.hpp"
#include "pg/guard.hpp"
#include "pg/memory_scope.hpp"
#include "pg/scan.hpp"
#include "pg/sources/source.hpp"
#include "pg/sql_value.hpp"
#include "pg/text.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

constexpr std::string_view definition_columns[] = {"variable", "state", "given", "probability",
                                                   "ordinal"};

class DefinitionReceiver : public RowReceiver {
 public:
  explicit DefinitionReceiver(NetworkDefinition& definition) : definition_(definition) {}

  void start(TupleDesc columns) override {
    for (int column = 0; column < columns->natts; ++column) {
      types_.emplace_back(TupleDescAttr(columns, column)->atttypid);
    }
  }

  void receive(TupleTableSlot* row) override {
    const MemoryScope scope;
    guarded([&] { slot_getallattrs(row); });
    row_ = row;
    ++rows_;
    const std::string variable = required(label(variable_column), variable_column);
    const std::string state = required(label(state_column), state_column);
    const std::string given = label(given_column).value_or("{}");
    definition_.add({.variable = variable,
                     .state = state,
                     .given = given,
                     .probability = required(number(probability_column), probability_column),
                     .ordinal = number(ordinal_column)});
  }

 private:
  enum Column { variable_column, state_column, given_column, probability_column, ordinal_column };

  [[noreturn]] void refuse(Column column, const std::string& fault) const {
    throw Error(ErrorKind::malformed_input, fmt::format("row {} of the source: its {} {}", rows_,
                                                        definition_columns[column], fault));
  }

  template <class Value>
  Value required(const std::optional<Value>& value, Column column) const {
    if (!value) refuse(column, "is NULL");
    return *value;
  }

  std::optional<SqlValue> read(Column column) const {
    if (column >= std::ssize(types_) || row_->tts_isnull[column]) return std::nullopt;
    return types_[column].read(row_->tts_values[column]);
  }

  std::optional<std::string> label(Column column) const {
    if (!read(column)) return std::nullopt;
    return types_[column].spell(row_->tts_values[column]);
  }

  std::optional<double> number(Column column) const {
    const std::optional<SqlValue> value = read(column);
    if (!value) return std::nullopt;
    if (!value->text) return value->number;
    const std::optional<double> parsed = parse_value(trim(*value->text), ValueType::real);
    if (!parsed) refuse(column, fmt::format("is {}, which is not a number", quote(*value->text)));
    return parsed;
  }

  NetworkDefinition& definition_;
  std::vector<SqlType> types_;
  TupleTableSlot* row_ = nullptr;
  std::size_t rows_ = 0;
};

}  // namespace

Network read_definition(const std::string& source, Context& context) {
  const Source analysed(source);
  const NameIndex& names = analysed.names();
  std::string columns;
  for (const std::string_view column : definition_columns) {
    const std::optional<int> position = names.find(column);
    if (!position && column == "ordinal") continue;
    if (!position) {
      throw Error(ErrorKind::unknown_name, "the source has no column " + quote(column),
                  "It needs the columns variable, state, given and probability, as "
                  "bn.probabilities returns them.");
    }
    columns += (columns.empty() ? "" : ", ") + sql_identifier(names.names()[*position]);
  }
  NetworkDefinition definition(context);
  DefinitionReceiver receiver(definition);
  scan(fmt::format("SELECT {} FROM {}", columns, analysed.from_clause()), receiver);
  return std::move(definition).finish();
}

}  // namespace bayes::pg
