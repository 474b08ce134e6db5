#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "format/builder.hpp"
#include "format/scanner.hpp"

namespace bayes {

/// Netica's marks for what cannot occur, `@imposs`, and for what nobody has entered, `@undef`.
bool marks_open_cpt_row(std::string_view word);

/// The `probs` of a Netica node. They are kept as written until the node's parents are known.
class DneTable {
 public:
  /// Reads up to the semicolon.
  void read(Scanner& scanner, MemoryMeter& memory);
  bool empty() const { return entries_.empty(); }
  /// Gives the table to the builder, and leaves this one empty.
  void move_to(NetworkBuilder& builder, VariableId id);

 private:
  /// A `certain` entry, such as `#2`, stands for a whole CPT row in which that state is certain.
  enum class Kind : std::uint8_t { number, impossible, undefined, certain };

  struct Entry {
    double number = 0;
    Kind kind = Kind::number;
    bool follows_parenthesis = false;
  };

  using Entries = std::span<const Entry>;

  static bool is_open(Entries cpt_row);
  static Entries first_group(Entries entries);
  bool has_group_for_each_cpt_row(const FamilyShape& shape) const;
  bool omits_last_state(const FamilyShape& shape, bool is_grouped) const;
  std::vector<double> probabilities(Entries cpt_row, bool omits_last, const NetworkBuilder& builder,
                                    VariableId id) const;

  Offset where_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace bayes
