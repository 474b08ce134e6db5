#include "pg/sources/table_reader.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/pipeline.hpp"
#include "pg/guard.hpp"
#include "pg/memory_scope.hpp"
#include "pg/scan.hpp"
#include "pg/sources/tuple_batch.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

/// Rows that lie in a table are copied into a ring of batches, which all threads take apart. Rows
/// that the executor computed are read from their slots at once.
class TableReader : public RowReceiver {
 public:
  TableReader(const TableQuery& query, RowStore& store, Context& context)
      : query_(query),
        store_(store),
        context_(context),
        memory_(context.reserve(static_cast<double>(query.columns.size() * sizeof(ColumnCells)),
                                "reading the source")),
        slot_cells_(std::make_unique_for_overwrite<ColumnCells[]>(query.columns.size())) {
    readers_.reserve(query.columns.size());
    for (const QueryColumn& column : query.columns) {
      ColumnReader& reader = readers_.emplace_back(column.type, store.column(readers_.size()));
      if (std::ssize(by_attribute_) <= column.position) by_attribute_.resize(column.position + 1);
      by_attribute_[column.position] = &reader;
    }
  }

  void start(TupleDescData* columns) override {
    // Decoding trusts the types, and the tables under a view are not locked between plans.
    for (const QueryColumn& column : query_.columns) require_type(columns, column);
    if (query_.weight) require_type(columns, *query_.weight);
    if (query_.key) require_type(columns, *query_.key);
    for (const QueryColumn& column : query_.columns) {
      by_attribute_[column.position]->use_collation(
          TupleDescAttr(columns, column.position)->attcollation);
    }
    scratch_ = make_memory_context(CurrentMemoryContext);
    layout_ = layout_of(columns, by_attribute_);
  }

  void receive(TupleTableSlot* row) override {
    const double weight = query_.weight ? weight_of(row, *query_.weight) : 1;
    if (weight == 0) return;
    if (query_.key) visit_key(row, *query_.key);
    if (!query_.copies) return add(row, weight);
    guarded([&] { slot_getallattrs(row); });
    const auto copies = static_cast<std::int64_t>(DatumGetFloat8(row->tts_values[*query_.copies]));
    for (std::int64_t copy = 0; copy < copies; ++copy) add(row, weight);
  }

  void finish() override {
    end_copied_rows();
    end_slot_rows();
  }

 private:
  struct CopiedRows {
    TupleBatch tuples;
    std::vector<double> weights{};
  };

  void add(TupleTableSlot* row, double weight) {
    if (const HeapTupleData* tuple = stored_tuple(row)) {
      end_slot_rows();
      if (copy(*tuple, weight)) return;
    }
    end_copied_rows();
    read_slot(row);
    if (query_.weight) slot_weights_.push_back(weight);
    if (++slot_rows_ == ColumnBuilder::batch_rows) end_slot_rows();
  }

  /// False if the tuple is larger than a batch.
  bool copy(const HeapTupleData& tuple, double weight) {
    if (open_ == nullptr) open_ring();
    if (!open_->tuples.add(tuple)) {
      submit();
      if (!open_->tuples.add(tuple)) return false;
    }
    if (query_.weight) open_->weights.push_back(weight);
    return true;
  }

  void open_ring() {
    // The backend scans about as fast as three other threads take tuples apart.
    const std::size_t wanted = context_.threads() == 1 ? 1 : 2 * std::min(context_.threads(), 4);
    const std::size_t bytes = TupleBatch::bytes_for(layout_.size());
    const std::size_t slots =
        std::clamp<std::size_t>(context_.memory().limit() / 16 / bytes, 1, wanted);
    ring_memory_ = context_.reserve(static_cast<double>((slots - 1) * bytes), "reading the source");
    for (std::size_t slot = 0; slot < slots; ++slot) ring_.push_back({TupleBatch(layout_)});
    pipeline_.emplace(
        slots, [this](std::size_t slot) { ring_[slot].tuples.take_apart(); },
        [this](std::size_t slot) { deliver(ring_[slot]); }, context_);
    open_ = &ring_[pipeline_->open_slot()];
  }

  void submit() {
    if (open_->tuples.size() == 0) return;
    pipeline_->submit();
    open_ = &ring_[pipeline_->open_slot()];
  }

  void deliver(CopiedRows& copied) {
    const std::size_t rows = copied.tuples.size();
    {
      const MemoryScope scope(scratch_);
      copied.tuples.deliver();
    }
    end_batch(rows, copied.weights);
  }

  void end_copied_rows() {
    if (open_ == nullptr) return;
    submit();
    pipeline_->drain();
  }

  void end_slot_rows() {
    if (slot_rows_ == 0) return;
    for (std::size_t column = 0; column < readers_.size(); ++column)
      readers_[column].end_batch(slot_cells_[column], slot_rows_);
    end_batch(std::exchange(slot_rows_, 0), slot_weights_);
  }

  static void require_type(TupleDesc columns, const QueryColumn& column) {
    if (column.position >= columns->natts ||
        SqlType(TupleDescAttr(columns, column.position)->atttypid).base_type() !=
            column.type.base_type()) {
      throw Error(ErrorKind::unusable_data,
                  fmt::format("column {} changed while the source was read", quote(column.name)));
    }
  }

  /// The row as it lies on disk, unless the executor has computed it or it predates a column.
  const HeapTupleData* stored_tuple(TupleTableSlot* row) const {
    if (!TTS_IS_BUFFERTUPLE(row) && !TTS_IS_MINIMALTUPLE(row)) return nullptr;
    const HeapTupleData* tuple = TTS_IS_BUFFERTUPLE(row)
                                     ? reinterpret_cast<HeapTupleTableSlot*>(row)->tuple
                                     : reinterpret_cast<MinimalTupleTableSlot*>(row)->tuple;
    const bool whole =
        tuple != nullptr && HeapTupleHeaderGetNatts(tuple->t_data) >= by_attribute_.size();
    return whole ? tuple : nullptr;
  }

  void read_slot(TupleTableSlot* row) {
    const int attributes = static_cast<int>(by_attribute_.size());
    if (row->tts_nvalid < attributes) guarded([&] { slot_getsomeattrs(row, attributes); });
    const MemoryScope scope(scratch_);
    for (std::size_t column = 0; column < readers_.size(); ++column) {
      const int attribute = query_.columns[column].position;
      if (row->tts_isnull[attribute]) {
        slot_cells_[column].set_null(slot_rows_);
      } else {
        readers_[column].set(slot_cells_[column], slot_rows_, row->tts_values[attribute]);
      }
    }
  }

  double weight_of(TupleTableSlot* row, const QueryColumn& column) {
    constexpr double heaviest = 1e15;
    bool is_null = false;
    const Datum value = guarded([&] { return slot_getattr(row, column.position + 1, &is_null); });
    const MemoryScope scope(scratch_);
    const SqlValue read = is_null ? SqlValue{.text = "NULL"} : column.type.read(value);
    const auto weight = read.text ? parse_value(trim(*read.text), ValueType::real) : read.number;
    if (weight && *weight >= 0 && *weight <= heaviest) return *weight;
    throw Error(ErrorKind::unusable_data,
                fmt::format("weight column {} holds {}", quote(column.name),
                            weight ? format_value(*weight, ValueType::real)
                                   : quote(read.text.value_or(""))),
                "A weight is a number from 0 to 1e15, and never NULL.");
  }

  void visit_key(TupleTableSlot* row, const QueryColumn& column) {
    bool is_null = false;
    const Datum value = guarded([&] { return slot_getattr(row, column.position + 1, &is_null); });
    const MemoryScope scope(scratch_);
    query_.visit_key(is_null ? std::nullopt : std::optional(column.type.print(value)));
  }

  void end_batch(std::size_t rows, std::vector<double>& weights) {
    store_.end_batch(rows, weights);
    weights.clear();
    const auto done = static_cast<double>(store_.rows());
    context_.progress("reading rows", done / std::max(query_.expected_rows, done + 1e6));
    if (query_.read_on && !has_enough) has_enough = !query_.read_on(store_.rows());
  }

  const TableQuery& query_;
  RowStore& store_;
  Context& context_;
  Reservation memory_;
  std::vector<ColumnReader> readers_;
  std::vector<ColumnReader*> by_attribute_;
  MemoryContext scratch_ = nullptr;

  std::unique_ptr<ColumnCells[]> slot_cells_;
  std::vector<double> slot_weights_;
  std::size_t slot_rows_ = 0;

  std::vector<AttributeLayout> layout_;
  Reservation ring_memory_;
  std::vector<CopiedRows> ring_;
  CopiedRows* open_ = nullptr;
  /// Last, so that the other threads stop before anything that they read goes.
  std::optional<Pipeline> pipeline_;
};

}  // namespace

void read_query(const TableQuery& query, RowStore& store, Context& context) {
  TableReader reader(query, store, context);
  scan(query.sql, reader);
}

}  // namespace bayes::pg
