#include "format/dne_table.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "format/cpt_assembler.hpp"

namespace bayes {

bool marks_open_cpt_row(std::string_view word) {
  return equal_ignoring_case(word, "@imposs") || equal_ignoring_case(word, "@undef");
}

void DneTable::read(Scanner& scanner, MemoryMeter& memory) {
  where_ = scanner.offset();
  scanner.each_item([&](bool follows_parenthesis) {
    memory.make_room(entries_);
    Entry& entry = entries_.emplace_back(Entry{.follows_parenthesis = follows_parenthesis});
    if (scanner.accept('#')) {
      entry.kind = Kind::certain;
      entry.number = scanner.integer("a state's position", 0, max_states);
    } else if (scanner.peek() != '@') {
      entry.number = scanner.number();
    } else if (scanner.accept_keyword("@imposs")) {
      entry.kind = Kind::impossible;
    } else if (scanner.accept_keyword("@undef")) {
      entry.kind = Kind::undefined;
    } else {
      scanner.fail_expected("a number");
    }
  });
}

bool DneTable::is_open(Entries cpt_row) {
  return std::ranges::all_of(cpt_row, [](const Entry& entry) {
    return entry.kind == Kind::impossible || entry.kind == Kind::undefined;
  });
}

DneTable::Entries DneTable::first_group(Entries entries) {
  return {entries.begin(), std::find_if(entries.begin() + 1, entries.end(), [](const Entry& entry) {
            return entry.follows_parenthesis;
          })};
}

bool DneTable::has_group_for_each_cpt_row(const FamilyShape& shape) const {
  const auto groups =
      1 + std::count_if(entries_.begin() + 1, entries_.end(),
                        [](const Entry& entry) { return entry.follows_parenthesis; });
  return static_cast<double>(groups) == shape.configurations();
}

/// Netica 1 left out the last number of every CPT row.
bool DneTable::omits_last_state(const FamilyShape& shape, bool is_grouped) const {
  const std::size_t states = shape.states;
  if (is_grouped) {
    for (Entries rest = entries_; !rest.empty();) {
      const Entries cpt_row = first_group(rest);
      const bool has_numbers = !is_open(cpt_row) && cpt_row.front().kind != Kind::certain;
      if (has_numbers && cpt_row.size() != states - 1) return false;
      rest = rest.subspan(cpt_row.size());
    }
    return true;
  }
  if (first_group(entries_).size() != entries_.size() ||
      static_cast<double>(entries_.size()) != shape.cells() - shape.configurations() ||
      std::ranges::any_of(entries_, [](Entry entry) { return entry.kind == Kind::certain; })) {
    return false;
  }
  // A flat list of this length might also be whole CPT rows, of which some are missing.
  if (entries_.size() % states != 0) return true;
  double sum = 0;
  for (const Entry& entry : entries_) sum += entry.number;
  const double whole_cpt_rows = static_cast<double>(entries_.size()) / shape.states;
  return std::abs(sum / whole_cpt_rows - 1) > rounding_tolerance;
}

std::vector<double> DneTable::probabilities(Entries cpt_row, bool omits_last,
                                            const NetworkBuilder& builder, VariableId id) const {
  std::vector<double> numbers;
  for (const Entry& entry : cpt_row) {
    if (entry.kind == Kind::undefined || entry.kind == Kind::certain) {
      builder.fail(id, where_, "a row of its table is defined only in part");
    }
    numbers.push_back(entry.number);
  }
  if (omits_last) {
    numbers.push_back(std::max(0.0, 1 - std::accumulate(numbers.begin(), numbers.end(), 0.0)));
  }
  return numbers;
}

void DneTable::move_to(NetworkBuilder& builder, VariableId id) {
  const FamilyShape& shape = builder.shape(id);
  const bool is_grouped = has_group_for_each_cpt_row(shape);
  const bool omits_last = omits_last_state(shape, is_grouped);
  if (!is_grouped && !omits_last) {
    double cells = 0;
    for (const Entry& entry : entries_) cells += entry.kind == Kind::certain ? shape.states : 1;
    builder.require_cells(id, cells, where_);
  }
  CptAssembler cpt_rows(builder, id, where_);
  std::size_t configuration = 0;
  for (Entries rest = entries_; !rest.empty(); ++configuration) {
    const std::size_t width =
        rest.front().kind == Kind::certain ? 1 : shape.states - (omits_last ? 1 : 0);
    const Entries cpt_row =
        is_grouped ? first_group(rest) : rest.first(std::min(width, rest.size()));
    rest = rest.subspan(cpt_row.size());
    if (is_open(cpt_row)) {
      cpt_rows.put_uniform(configuration, where_);
    } else if (cpt_row.size() == 1 && cpt_row.front().kind == Kind::certain) {
      cpt_rows.put_certain(configuration, static_cast<State>(cpt_row.front().number), where_);
    } else {
      std::vector<double> numbers = probabilities(cpt_row, omits_last, builder, id);
      cpt_rows.put(configuration, numbers, where_);
    }
  }
  std::move(cpt_rows).finish();
  entries_ = std::vector<Entry>();
}

}  // namespace bayes
