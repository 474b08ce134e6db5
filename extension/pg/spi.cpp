#include "pg/spi.hpp"

#include <vector>

#include "pg/guard.hpp"
#include "pg/text.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {

std::uint64_t execute(const std::string& sql, std::initializer_list<SqlParameter> parameters,
                      const std::function<void(Datum)>& first_column) {
  std::vector<Oid> types;
  std::vector<Datum> values;
  for (const auto& [type, value] : parameters) {
    types.push_back(type);
    values.push_back(value);
  }
  const char* statement = to_server_string(sql);
  // An error leaves the connection to the transaction's clean-up.
  guarded([&] {
    SPI_connect();
    const int status = SPI_execute_with_args(statement, static_cast<int>(types.size()),
                                             types.data(), values.data(), nullptr, false, 0);
    if (status < 0) elog(ERROR, "SPI failed: %s", SPI_result_code_string(status));
  });
  const std::uint64_t rows = SPI_processed;
  const SPITupleTable* table = SPI_tuptable;
  for (std::uint64_t row = 0; first_column && table != nullptr && row < table->numvals; ++row) {
    bool is_null = false;
    const Datum value = SPI_getbinval(table->vals[row], table->tupdesc, 1, &is_null);
    if (!is_null) first_column(value);
  }
  guarded(SPI_finish);
  return rows;
}

}  // namespace bayes::pg
