// JSON lines and Parquet. A nested field is a column named by its path, such as geo.country. In a
// list of keys and values, as GA4 writes, the key is a step too: event_params.price.int_value.

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>
#include <arrow/io/memory.h>
#include <arrow/json/api.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>

#include <numeric>
#include <regex>
#include <set>

#include "column_names.hpp"
#include "json_members.hpp"
#include "source.hpp"
#include "text_blocks.hpp"

namespace baleen::cli {
namespace {

using Array = std::shared_ptr<arrow::Array>;

/// For each row, the value under `key`, or null. Nothing unless these are lists of keys and values.
template <class Lists, class Keys>
Array values_under(const arrow::Array& array, const std::string& key) {
  const auto* lists = dynamic_cast<const Lists*>(&array);
  const auto* entries =
      lists == nullptr ? nullptr : dynamic_cast<const arrow::StructArray*>(lists->values().get());
  const auto* keys = entries == nullptr
                         ? nullptr
                         : dynamic_cast<const Keys*>(entries->GetFieldByName("key").get());
  if (keys == nullptr || entries->GetFieldByName("value") == nullptr) return nullptr;
  arrow::Int64Builder places;
  for (std::int64_t row = 0; row < lists->length(); ++row) {
    std::int64_t at = lists->value_offset(row);
    const std::int64_t end = at + (lists->IsNull(row) ? 0 : lists->value_length(row));
    while (at < end && keys->GetView(at) != key) ++at;
    check(at < end ? places.Append(at) : places.AppendNull());
  }
  return value_of(
      arrow::compute::Take(*entries->GetFieldByName("value"), *value_of(places.Finish())));
}

class Flattener {
 public:
  Flattener(const arrow::RecordBatch& batch, const ReadOptions& options)
      : options_(options), rows_(batch.num_rows()) {
    for (int i = 0; i < batch.num_columns(); ++i) add(batch.column_name(i), batch.column(i));
  }

  /// JSON leaves out what is null, so with `may_lack` a needed column need not be there.
  ArrowTable chosen(bool may_lack) const {
    ReadOptions present = options_;
    std::set<std::string> keys;
    for (const std::string& name : names_) keys.insert(name_key(name));
    std::erase_if(present.needed, [&](const std::string& name) {
      return may_lack && !keys.contains(name_key(name));
    });
    const std::vector<std::string> names = choose_names(names_, present);
    arrow::FieldVector fields;
    arrow::ArrayVector columns;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (!names[i].empty())
        fields.push_back(arrow::field(names[i], columns.emplace_back(arrays_[i])->type()));
    }
    return arrow::Table::Make(arrow::schema(fields), columns, rows_);
  }

 private:
  void add(const std::string& path, const Array& array) {
    if (const auto* parts = dynamic_cast<const arrow::StructArray*>(array.get())) {
      for (int i = 0; i < parts->num_fields(); ++i)
        add(path + '.' + parts->type()->field(i)->name(), value_of(parts->GetFlattenedField(i)));
      return;
    }
    names_.push_back(path);
    arrays_.push_back(array);
    std::set<std::string> wanted;
    for (const std::string& name : options_.needed) {
      const std::size_t start = path.size() + 1;
      if (name_key(name).starts_with(name_key(path) + '.'))
        wanted.insert(name.substr(start, name.find('.', start) - start));
    }
    for (const std::string& key : wanted) {
      for (const Array& values :
           {values_under<arrow::ListArray, arrow::StringArray>(*array, key),
            values_under<arrow::LargeListArray, arrow::LargeStringArray>(*array, key)}) {
        if (values != nullptr) add(message(path, '.', key), values);
      }
    }
  }

  const ReadOptions& options_;
  std::int64_t rows_;
  std::vector<std::string> names_;
  arrow::ArrayVector arrays_;
};

/// The type with text in place of each time: Arrow would drop a time's offset, and reword an id.
std::shared_ptr<arrow::DataType> without_times(const std::shared_ptr<arrow::DataType>& type) {
  arrow::FieldVector fields;
  for (const auto& field : type->fields())
    fields.push_back(field->WithType(without_times(field->type())));
  if (type->id() == arrow::Type::STRUCT) return arrow::struct_(fields);
  if (type->id() == arrow::Type::LIST) return arrow::list(fields[0]);
  return type->id() == arrow::Type::TIMESTAMP ? arrow::utf8() : type;
}

ArrowTable parse_json(const TextBlock& block, const ReadOptions& options) {
  const auto bytes = arrow::Buffer::FromString(needed_members(block, options));
  auto reading = arrow::json::ReadOptions::Defaults();
  reading.use_threads = false;
  reading.block_size = static_cast<std::int32_t>(bytes->size()) + 1;
  auto parsing = arrow::json::ParseOptions::Defaults();
  const auto parse = [&] {
    auto table = value_of(arrow::json::TableReader::Make(
                              arrow::default_memory_pool(),
                              std::make_shared<arrow::io::BufferReader>(bytes), reading, parsing))
                     ->Read();
    if (std::smatch row; !table.ok() && std::regex_search(table.status().message(), row,
                                                          std::regex(" in row (\\d+)")))
      fail(block.place(std::stoul(row[1]), ""), ": ", row.prefix());
    return value_of(value_of(std::move(table))->CombineChunksToBatch());
  };
  auto batch = parse();
  const auto found = arrow::struct_(batch->schema()->fields()), plain = without_times(found);
  if (!plain->Equals(found))
    parsing.explicit_schema = arrow::schema(plain->fields()), batch = parse();
  return Flattener(*batch, options).chosen(true);
}

void add_leaves(const parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) add_leaves(child, leaves);
}

}  // namespace

Source open_json(const Input& input, const ReadOptions& options) {
  TextBlocks blocks(input.text(options.format.encoding));
  if (blocks.sample().starts_with("\xEF\xBB\xBF")) blocks.skip(3);
  require(!trimmed(blocks.sample()).starts_with('['),
          "it is one JSON array; write an object on each line");
  return [blocks, &options]() mutable -> Piece {
    TextBlock block;
    do {
      block =
          blocks.next([](std::string_view text, bool /*is_last*/) { return text.rfind('\n') + 1; });
      if (block.bytes->size() == 0) return {};
    } while (std::string_view(*block.bytes).find_first_not_of(" \r\n") == std::string_view::npos);
    return {[=] { return parse_json(block, options); },
            [=](std::size_t row, std::string_view text) { return block.place(row, text); },
            options.format.decimal == "," ? ',' : '.', options.format.date_order};
  };
}

Source open_parquet(const Input& input, const ReadOptions& options) {
  parquet::ReaderProperties buffering;
  buffering.enable_buffered_stream();
  parquet::ArrowReaderProperties batching;
  batching.set_pre_buffer(false);
  batching.set_batch_size(8192);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(input.file(), buffering));
  const std::shared_ptr<parquet::arrow::FileReader> file =
      value_of(builder.properties(batching)->Build());
  std::vector<int> leaves, groups(file->num_row_groups());
  std::ranges::iota(groups, 0);
  std::shared_ptr<arrow::Schema> schema;
  check(file->GetSchema(&schema));
  Flattener(*value_of(arrow::RecordBatch::MakeEmpty(schema)), options).chosen(false);
  for (const auto& field : file->manifest().schema_fields) {
    const auto is_within = [key = name_key(field.field->name())](const std::string& name) {
      return name_key(name) == key || name_key(name).starts_with(key + '.');
    };
    if (options.keep_others || std::ranges::any_of(options.needed, is_within))
      add_leaves(field, leaves);
  }
  const std::shared_ptr<arrow::RecordBatchReader> batches =
      value_of(file->GetRecordBatchReader(groups, leaves));
  return [file, batches, &options, rows = std::size_t{0}]() mutable -> Piece {
    const auto batch = value_of(batches->Next());
    if (batch == nullptr) return {};
    return {[=] { return Flattener(*batch, options).chosen(false); },
            [first = std::exchange(rows, rows + batch->num_rows())](std::size_t row,
                                                                    std::string_view /*text*/) {
              return message("row ", first + row + 1);
            },
            options.format.decimal == "," ? ',' : '.', options.format.date_order};
  };
}

}  // namespace baleen::cli
