#include "support/text_table.hpp"

#include <algorithm>
#include <unordered_map>

namespace bayes::testing {
namespace {

class FileInMemory : public SpillFile {
 public:
  void write(std::span<const std::byte> bytes) override {
    content_.insert(content_.end(), bytes.begin(), bytes.end());
  }
  void rewind() override { position_ = 0; }
  void read(std::span<std::byte> bytes) override {
    std::copy_n(content_.data() + position_, bytes.size(), bytes.data());
    position_ += bytes.size();
  }

 private:
  std::vector<std::byte> content_;
  std::size_t position_ = 0;
};

void deliver_batch(std::span<const std::string> cells, std::unordered_map<std::string, int>& seen,
                   ColumnBuilder& builder) {
  std::vector<std::uint16_t> codes;
  std::vector<double> numbers;
  for (const std::string& cell : cells) {
    if (builder.mode() == ColumnBuilder::Mode::numbers)
      numbers.push_back(builder.read_number(cell));
    if (builder.mode() != ColumnBuilder::Mode::codes) continue;
    if (!seen.contains(cell)) seen[cell] = builder.add_value(0, cell);
    codes.push_back(static_cast<std::uint16_t>(seen[cell]));
  }
  if (!codes.empty()) builder.end_batch(codes);
  if (!numbers.empty()) builder.end_batch(numbers);
}

}  // namespace

RowStore store_of(const std::vector<TextColumn>& columns, Context& context,
                  std::size_t resident_bytes) {
  std::vector<ColumnInfo> infos;
  infos.reserve(columns.size());
  for (const TextColumn& column : columns) infos.push_back({column.name});
  RowStore store(
      infos, resident_bytes, [] { return std::make_unique<FileInMemory>(); }, context.memory());
  std::vector<std::unordered_map<std::string, int>> seen(columns.size());
  const std::size_t rows = columns.front().cells.size();
  for (std::size_t start = 0; start < rows; start += ColumnBuilder::batch_rows) {
    const std::size_t count = std::min(ColumnBuilder::batch_rows, rows - start);
    for (std::size_t position = 0; position < columns.size(); ++position) {
      deliver_batch(std::span(columns[position].cells).subspan(start, count), seen[position],
                    store.column(position));
    }
    store.end_batch(count, {});
  }
  store.finish(context);
  return store;
}

}  // namespace bayes::testing
