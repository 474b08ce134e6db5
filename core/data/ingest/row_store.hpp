#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "data/ingest/column_builder.hpp"

// Reads a source in one pass. The host hands each column's values, in batches, to a `ColumnBuilder`
// (column_builder.hpp), which gives them provisional codes. Only after the last row does it settle
// the column's type and final codes: text_profile.hpp tells whether text holds only numbers, dates
// or intervals, and ambiguous_text.hpp recognises markers of missing values and quantities that
// were left as text. A `RowStore` keeps the batches in blocks, in memory or in a temporary file,
// and stored_rows.hpp offers them to learning as a `RowSource`.

namespace bayes {

/// A temporary file of the host's, written once and then read any number of times.
class SpillFile {
 public:
  virtual ~SpillFile() = default;
  virtual void write(std::span<const std::byte> bytes) = 0;
  virtual void rewind() = 0;
  /// Fills `bytes`. The caller reads no more than it has written.
  virtual void read(std::span<std::byte> bytes) = 0;
};

using SpillFactory = std::function<std::unique_ptr<SpillFile>()>;

/// The rows of a source that has been run once, in blocks. Those past `resident_bytes` wait in a
/// temporary file, so a source of any size can be read again in bounded memory.
class RowStore {
 public:
  RowStore(std::vector<ColumnInfo> columns, std::size_t resident_bytes, SpillFactory make_spill,
           MemoryBudget& memory);

  ColumnBuilder& column(std::size_t position) { return columns_[position]; }
  /// After each column has ended a batch of that many rows. `weights` has one per row, or none.
  void end_batch(std::size_t rows, std::span<const double> weights);
  /// After the last batch, and before those below.
  void finish(Context& context);

  std::size_t rows() const { return rows_; }
  bool is_weighted() const { return weighted_; }
  double total_weight() const { return static_cast<double>(total_weight_); }
  /// What a row will take in a `RawTable`.
  std::size_t bytes_per_row() const;
  const SpillFactory& spill_factory() const { return make_spill_; }

  /// All rows at once. The store gives its blocks up as it goes, and is then empty.
  RawTable take_all(Context& context);
  /// Each block as a table of its own. All have the whole source's distinct values.
  void for_each_block(std::string_view phase, Context& context,
                      const std::function<void(const RawTable&)>& visit);
  /// A table of this store's columns, its rows yet to be filled.
  RawTable make_table(std::size_t rows, Context& context) const;

 private:
  struct Block {
    std::size_t rows = 0;
    std::vector<ColumnBlock> columns;
    std::vector<double> weights;
    Reservation memory;
  };

  void close_block();
  void for_each_column(std::size_t rows, Context& context,
                       const std::function<void(std::size_t)>& visit) const;
  void visit_blocks(std::string_view phase, Context& context,
                    const std::function<void(Block&)>& visit);
  void fill(RawTable& table, std::size_t first_row, const Block& block, Context& context) const;

  std::vector<ColumnBuilder> columns_;
  std::size_t resident_bytes_;
  SpillFactory make_spill_;
  MemoryBudget* memory_;

  std::vector<Block> resident_;
  std::unique_ptr<SpillFile> spill_;
  std::size_t spilled_blocks_ = 0;
  std::size_t held_bytes_ = 0;
  std::size_t rows_ = 0;
  long double total_weight_ = 0;
  bool weighted_ = false;
  Block open_;
};

}  // namespace bayes
