#include "pg/queries/row_layout.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "graph/d_separation.hpp"
#include "pg/guard.hpp"
#include "pg/text.hpp"
#include "pg/visibility.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

/// The row types that a model has met lately, the newest last.
struct RecentLayouts {
  static constexpr std::size_t most = 8;

  RecentLayouts(const Network& /*network*/, Context& /*context*/) {}

  std::vector<std::shared_ptr<RowLayout>> layouts;
};

std::size_t values_to_remember(const SqlType& type, const Variable& variable) {
  constexpr std::size_t spare = 256;
  constexpr std::size_t most = 8192;
  const bool is_number = type.value_type() != ValueType::text;
  const bool has_key = type.by_value() || type.length() == -1;
  if (!has_key || type.base_type() == MONEYOID || !type.is_scalar()) return 0;
  if (is_number && variable.keeps_numbers()) return 0;
  return std::min(most,
                  spare + variable.domain.states.size() + variable.codec.pooled_values.size());
}

}  // namespace

CellMatcher::CellMatcher(const SqlType& type, const Variable& variable, const StateMatcher& matcher,
                         MemoryBudget& memory)
    : capacity_(values_to_remember(type, variable)),
      type_(type),
      variable_(variable),
      matcher_(matcher),
      memory_(memory) {}

Match CellMatcher::match(Datum value) const {
  const SqlValue read = naming_column(variable_.name, [&] { return type_.read(value); });
  return matcher_.or_nearest(read.text ? matcher_.text(*read.text)
                                       : matcher_.value(read.number, type_.value_type()));
}

Match CellMatcher::match_and_remember(Datum value, const ByteKey& key) {
  const Match found = match(value);
  if (known_.size() == capacity_) return found;
  const bool plain = !variable_.keeps_numbers() && !found.is_null && !found.is_near &&
                     found.state != unobserved && found.pooled_value == unobserved;
  if (!plain) matches_.push_back(found);
  known_.insert(key, plain ? found.state : max_states + static_cast<int>(matches_.size()) - 1);
  memory_.resize(static_cast<double>(known_.bytes() + matches_.capacity() * sizeof(Match)),
                 "matching values to states");
  return found;
}

Match CellMatcher::read(Datum value, const char* tuple_end) {
  if (capacity_ == 0) return match(value);
  ByteKey key = ByteKey::of_word(value);
  if (!type_.by_value()) {
    const char* stored = DatumGetPointer(value);
    if (!VARATT_IS_SHORT(stored) || VARATT_IS_EXTERNAL(stored)) return match(value);
    const char* bytes = stored + VARHDRSZ_SHORT;
    const auto length = static_cast<std::uint32_t>(VARSIZE_SHORT(stored) - VARHDRSZ_SHORT);
    const bool padded = length <= ByteKey::inline_bytes && stored + sizeof key <= tuple_end;
    key = padded ? ByteKey::of_tagged(stored) : ByteKey::of({bytes, length});
  }
  const int entry = known_.find(key);
  if (entry == ByteDictionary::absent) return match_and_remember(value, key);
  return entry < max_states ? Match{.state = entry} : matches_[entry - max_states];
}

std::shared_ptr<RowLayout> RowLayout::of(unsigned type, std::int32_t modifier, LoadedModel& model,
                                         Context& context) {
  auto& layouts = model.part<RecentLayouts>(context).layouts;
  for (const auto& layout : layouts) {
    if (layout->describes(type, modifier)) return layout;
  }
  auto layout = std::make_shared<RowLayout>(type, modifier, model, context.memory());
  std::erase_if(layouts, [](const auto& old) { return old->catalog_version_ != type_changes(); });
  if (layouts.size() == RecentLayouts::most) layouts.erase(layouts.begin());
  layouts.push_back(layout);
  return layout;
}

RowLayout::RowLayout(unsigned type, std::int32_t modifier, LoadedModel& model, MemoryBudget& memory)
    : type_(type),
      modifier_(modifier),
      catalog_version_(type_changes()),
      model_(model),
      budget_(memory),
      column_of_(model.network().size(), no_column),
      matchers_(model.network().size()),
      lacks_inputs_(model.network().size()) {
  descriptor_ = guarded([&] {
    TupleDesc shared = lookup_rowtype_tupdesc_domain(type, modifier, false);
    MemoryContext caller = MemoryContextSwitchTo(memory_.context());
    TupleDesc copy = CreateTupleDescCopyConstr(shared);
    MemoryContextSwitchTo(caller);
    ReleaseTupleDesc(shared);
    return copy;
  });
  match_columns();
}

void RowLayout::match_columns() {
  const Network& network = model_.network();
  std::vector<std::string> names;
  std::vector<int> positions;
  for (int column = 0; column < columns(); ++column) {
    const FormData_pg_attribute* attribute = TupleDescAttr(descriptor_, column);
    if (attribute->attisdropped) continue;
    const std::string_view name = to_utf8(NameStr(attribute->attname));
    if (const auto id = network.names().find_exact(name)) {
      if (std::exchange(column_of_[*id], column) == no_column) continue;
      throw Error(ErrorKind::invalid_argument,
                  fmt::format("the row has two columns named {}", quote(name)),
                  "Pass one table's row, or rename one of them in a subquery.");
    }
    names.emplace_back(name);
    positions.push_back(column);
  }
  const NameIndex others(std::move(names));
  for (VariableId id = 0; id < network.size(); ++id) {
    if (column_of_[id] == no_column && !positions.empty()) {
      const auto found = others.find(network.variable(id).name);
      // Among variables that differ only in case, the column names none.
      if (found && network.names().find(others.names()[*found]) == id)
        column_of_[id] = positions[*found];
    }
    if (column_of_[id] != no_column) variables_.push_back(id);
  }
  for (const IgnoredColumn& ignored : model_.model().provenance.ignored) {
    const auto found = ignored.value.empty() ? std::nullopt : others.find(ignored.name);
    if (found && !network.names().find(others.names()[*found]))
      constants_.emplace_back(positions[*found], &ignored.value);
  }
  if (!variables_.empty()) return;
  throw Error(ErrorKind::wrong_object, "no column of the row matches a variable of the model",
              fmt::format("The variables are {}. ROW(...) has no column names: pass the row of a "
                          "table or subquery.",
                          list_names(network.names().names())));
}

std::vector<std::string> RowLayout::lacking_inputs(VariableId target) const {
  const Network& network = model_.network();
  std::vector<VariableId> given = variables_;
  std::erase(given, target);
  std::vector<bool> joined = d_connected(network.dag(), std::span(&target, 1), given);
  if (const Regression* regression = model_.model().regression_of(target)) {
    for (const RegressionInput& input : regression->inputs) {
      const VariableId id = model_.require_variable(input.name);
      if (input.share > 0 && column_of_[id] == no_column) joined[id] = true;
    }
  }
  std::vector<std::string> names;
  for (VariableId id = 0; id < network.size(); ++id) {
    const Variable& variable = network.variable(id);
    if (joined[id] && id != target && !variable.is_hidden()) names.push_back(variable.name);
  }
  return names;
}

bool RowLayout::describes(unsigned type, std::int32_t modifier) const {
  return type == type_ && modifier == modifier_ && catalog_version_ == type_changes();
}

int RowLayout::columns() const {
  return descriptor_->natts;
}

CellMatcher& RowLayout::make_matcher(VariableId id) {
  const SqlType type(TupleDescAttr(descriptor_, column_of_[id])->atttypid);
  matchers_[id] = std::make_unique<CellMatcher>(type, model_.network().variable(id),
                                                model_.matcher(id), budget_);
  return *matchers_[id];
}

}  // namespace bayes::pg
