#include "pg/sources/table_reader.hpp"

#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "pg/guard.hpp"
#include "pg/memory_scope.hpp"
#include "pg/scan.hpp"
#include "pg/sources/tuple_batch.hpp"

#include "pg/postgres.hpp"

namespace bayes::pg {
namespace {

class TableReader : public RowReceiver {
 public:
  TableReader(const TableQuery& query, RowStore& store, Context& context)
      : query_(query),
        store_(store),
        context_(context),
        memory_(context.reserve(static_cast<double>(query.columns.size() * sizeof(ColumnReader)),
                                "reading the source")) {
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
    tuples_.emplace(columns);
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

  void finish() override { end_batch(); }

 private:
  void add(TupleTableSlot* row, double weight) {
    if (const HeapTupleData* tuple = stored_tuple(row)) {
      if (rows_ > tuples_->size() || !tuples_->add(*tuple)) {
        end_batch();
        if (!tuples_->add(*tuple)) read_slot(row);
      }
    } else {
      if (tuples_->size() > 0) end_batch();
      read_slot(row);
    }
    if (query_.weight) weights_.push_back(weight);
    if (++rows_ == ColumnBuilder::batch_rows) end_batch();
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
    for (int attribute = 0; attribute < attributes; ++attribute) {
      ColumnReader* reader = by_attribute_[attribute];
      if (reader == nullptr) continue;
      if (row->tts_isnull[attribute]) {
        reader->set_null(rows_);
      } else {
        reader->set(rows_, row->tts_values[attribute]);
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

  void end_batch() {
    if (rows_ == 0) return;
    {
      const MemoryScope scope(scratch_);
      if (tuples_->size() > 0) tuples_->deliver(by_attribute_);
    }
    for (ColumnReader& reader : readers_) reader.end_batch(rows_);
    store_.end_batch(rows_, weights_);
    rows_ = 0;
    weights_.clear();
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
  std::optional<TupleBatch> tuples_;
  MemoryContext scratch_ = nullptr;
  /// In the current batch, which holds either copied tuples or rows read from slots.
  std::size_t rows_ = 0;
  std::vector<double> weights_;
};

}  // namespace

void read_query(const TableQuery& query, RowStore& store, Context& context) {
  TableReader reader(query, store, context);
  scan(query.sql, reader);
}

}  // namespace bayes::pg
