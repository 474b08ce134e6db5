#pragma once

#include <optional>
#include <string>

#include "pg/cell.hpp"

namespace bayes::pg {

/// Whether the server can read the text as a name, qualified or not.
bool is_name_syntax(const std::string& text);

/// Quoted and qualified, for use in SQL.
std::string qualified_name(TableId table);

/// The relation that a name in SQL syntax denotes, locked against being dropped. Throws the
/// server's error when there is none.
TableId require_relation(const std::string& name);

/// The name of a table or view that is about to be made.
struct NewRelation {
  /// Quoted and qualified.
  std::string qualified_name;
  /// Quoted, and qualified only if the user qualified it.
  std::string written_name;
  /// The relation that the name denotes now, if any.
  std::optional<TableId> existing;
  bool temporary = false;

  /// Reads a name in SQL syntax, and checks that the user may create it if it is free.
  static NewRelation resolve(const std::string& name);
  /// Throws `duplicate_name` when the name is taken.
  void require_free(const std::string& hint = "Drop it first, or choose another name.") const;
  /// After it has been made.
  TableId find() const { return require_relation(qualified_name); }
};

}  // namespace bayes::pg
