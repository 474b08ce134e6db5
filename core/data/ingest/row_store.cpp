#include "data/ingest/row_store.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "base/tasks.hpp"
#include "data/row_selection.hpp"

namespace bayes {
namespace {

constexpr std::size_t most_block_rows = 1 << 16;
constexpr std::size_t most_block_bytes = 4 << 20;

template <class Item>
void spill_vector(SpillFile& file, const std::vector<Item>& items) {
  const std::size_t size = items.size();
  file.write(std::as_bytes(std::span(&size, 1)));
  file.write(std::as_bytes(std::span(items)));
}

template <class Item>
void unspill_vector(SpillFile& file, std::vector<Item>& items) {
  std::size_t size = 0;
  file.read(std::as_writable_bytes(std::span(&size, 1)));
  items.resize(size);
  file.read(std::as_writable_bytes(std::span(items)));
}

}  // namespace

RowStore::RowStore(std::vector<ColumnInfo> columns, std::size_t resident_bytes,
                   SpillFactory make_spill, MemoryBudget& memory)
    : resident_bytes_(resident_bytes), make_spill_(std::move(make_spill)), memory_(&memory) {
  columns_.reserve(columns.size());
  for (ColumnInfo& info : columns) columns_.emplace_back(std::move(info), memory);
  open_.memory = Reservation(memory);
}

void RowStore::end_batch(std::size_t rows, std::span<const double> weights) {
  rows_ += rows;
  open_.rows += rows;
  weighted_ |= !weights.empty();
  total_weight_ += weights.empty() ? rows : std::accumulate(weights.begin(), weights.end(), 0.0L);
  open_.weights.insert(open_.weights.end(), weights.begin(), weights.end());
  std::size_t bytes = sizeof(double) * open_.weights.size();
  for (const ColumnBuilder& column : columns_) bytes += column.pending_bytes();
  open_.memory.resize(static_cast<double>(bytes), "the source's rows");
  if (open_.rows >= most_block_rows || bytes >= std::min(most_block_bytes, memory_->limit() / 32)) {
    close_block();
  }
}

void RowStore::close_block() {
  Block block = std::exchange(open_, Block{.memory = Reservation(*memory_)});
  for (ColumnBuilder& column : columns_) block.columns.push_back(column.take_block());
  if (!spill_ && held_bytes_ + block.memory.bytes() <= resident_bytes_) {
    held_bytes_ += block.memory.bytes();
    resident_.push_back(std::move(block));
    return;
  }
  if (!spill_) spill_ = make_spill_();
  spill_vector(*spill_, std::vector{block.rows, block.memory.bytes()});
  spill_vector(*spill_, block.weights);
  for (const ColumnBlock& column : block.columns) {
    spill_vector(*spill_, column.narrow);
    spill_vector(*spill_, column.wide);
    spill_vector(*spill_, column.numbers);
  }
  ++spilled_blocks_;
}

void RowStore::finish(Context& context) {
  if (open_.rows > 0) close_block();
  for (ColumnBuilder& column : columns_) {
    context.poll();
    column.finish();
  }
}

std::size_t RowStore::bytes_per_row() const {
  std::size_t bytes = weighted_ ? sizeof(double) : 0;
  for (const ColumnBuilder& column : columns_) bytes += column.bytes_per_row();
  return bytes;
}

void RowStore::visit_blocks(std::string_view phase, Context& context,
                            const std::function<void(Block&)>& visit) {
  std::size_t done = 0;
  const auto visit_next = [&](Block& block) {
    context.progress(phase, static_cast<double>(done) / static_cast<double>(rows_));
    done += block.rows;
    visit(block);
  };
  for (Block& block : resident_) visit_next(block);
  if (spill_) spill_->rewind();
  Block block{.memory = Reservation(*memory_)};
  std::vector<std::size_t> rows_and_bytes;
  for (std::size_t index = 0; index < spilled_blocks_; ++index) {
    unspill_vector(*spill_, rows_and_bytes);
    block.rows = rows_and_bytes[0];
    block.memory.resize(static_cast<double>(rows_and_bytes[1]), "the source's rows");
    block.columns.resize(columns_.size());
    unspill_vector(*spill_, block.weights);
    for (ColumnBlock& column : block.columns) {
      unspill_vector(*spill_, column.narrow);
      unspill_vector(*spill_, column.wide);
      unspill_vector(*spill_, column.numbers);
    }
    visit_next(block);
  }
}

void RowStore::for_each_column(std::size_t rows, Context& context,
                               const std::function<void(std::size_t)>& visit) const {
  run_tasks(columns_.size(), static_cast<double>(rows * columns_.size()), context,
            [&](std::size_t position, int /*worker*/) { visit(position); });
}

RawTable RowStore::make_table(std::size_t rows, Context& context) const {
  if (rows > std::numeric_limits<std::int32_t>::max()) {
    throw Error(ErrorKind::limit_exceeded, "over two billion rows cannot be held at once");
  }
  // Refuses the whole table at once, so that the message gives its full size.
  Reservation whole =
      context.reserve(static_cast<double>(rows * bytes_per_row()), "the source's rows");
  whole.resize(weighted_ ? static_cast<double>(sizeof(double) * rows) : 0, {});
  RawTable table{.rows = rows, .memory = std::move(whole)};
  table.weights.resize(weighted_ ? rows : 0);
  table.columns.resize(columns_.size());
  for_each_column(rows, context, [&](std::size_t position) {
    table.columns[position] = blank_like(columns_[position].outline(), rows, context);
  });
  return table;
}

void RowStore::fill(RawTable& table, std::size_t first_row, const Block& block,
                    Context& context) const {
  for_each_column(block.rows, context, [&](std::size_t position) {
    columns_[position].fill(table.columns[position], first_row, block.columns[position]);
  });
  if (weighted_) std::ranges::copy(block.weights, &table.weights[first_row]);
}

RawTable RowStore::take_all(Context& context) {
  RawTable table = make_table(rows_, context);
  std::size_t next_row = 0;
  visit_blocks("loading rows", context, [&](Block& block) {
    fill(table, next_row, block, context);
    next_row += block.rows;
    block.columns.clear();
  });
  resident_.clear();
  spill_.reset();
  spilled_blocks_ = rows_ = 0;
  return table;
}

void RowStore::for_each_block(std::string_view phase, Context& context,
                              const std::function<void(const RawTable&)>& visit) {
  RawTable table;
  visit_blocks(phase, context, [&](Block& block) {
    if (table.rows != block.rows) {
      table = {};
      table = make_table(block.rows, context);
    }
    fill(table, 0, block, context);
    visit(table);
  });
}

}  // namespace bayes
