#pragma once

#include <string>
#include <vector>

namespace bayes::pg {

/// Where the rows of a relation lie, if other servers hold some of them.
struct ShardLayout {
  /// What follows FROM to read each part; none for a relation that is not sharded.
  std::vector<std::string> parts;
  /// Why the parts must not be read one by one, if that is so.
  std::string obstacle;
};

/// The parts are the leaves of a table that has postgres_fdw leaves and no other foreign ones, or
/// the table itself when it is a postgres_fdw table or one that Citus distributes.
ShardLayout find_shards(unsigned relation);

/// Whether GROUP BY on a column can merge texts that differ, as a case-insensitive collation does.
bool has_loose_collation(unsigned relation, const std::string& column);

}  // namespace bayes::pg
