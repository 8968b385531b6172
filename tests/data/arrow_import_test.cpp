#include "baleen/data/arrow_import.hpp"

#include <deque>

#include "support/errors.hpp"

namespace baleen {
namespace {

using testing::ElementsAre;

/// A record batch over the caller's buffers, which skips its first row.
struct RecordBatch {
  explicit RecordBatch(std::int64_t rows) {
    schema.format = "+s";
    array.offset = 1;
    array.length = rows - 1;
  }

  std::pair<ArrowSchema*, ArrowArray*> part(const char* name, const char* format,
                                            std::vector<const void*> buffers) {
    ArrowSchema& type = types.emplace_back();
    type.format = format;
    type.name = name;
    ArrowArray& values = arrays.emplace_back();
    values.null_count = -1;
    values.buffers = buffer_lists.emplace_back(std::move(buffers)).data();
    return {&type, &values};
  }

  void add(const char* name, const char* format, std::vector<const void*> buffers) {
    const auto [type, values] = part(name, format, std::move(buffers));
    child_types.push_back(type);
    child_arrays.push_back(values);
    schema.children = child_types.data();
    array.children = child_arrays.data();
    array.n_children = ++schema.n_children;
  }

  ArrowSchema schema{};
  ArrowArray array{};
  std::deque<ArrowSchema> types;
  std::deque<ArrowArray> arrays;
  std::deque<std::vector<const void*>> buffer_lists;
  std::vector<ArrowSchema*> child_types;
  std::vector<ArrowArray*> child_arrays;
};

TEST(ArrowImport, ReadsNumbersTimesAndNullsAtAnOffset) {
  const std::uint8_t bits = 0b011;
  const float reals[]{9, 1.5F, 2.5F};
  const std::int64_t micros[]{0, 43'200'000'000, -86'400'000'000};
  const std::int64_t cents[]{0, 0, 499, 0, -150, -1};
  RecordBatch batch(3);
  batch.add("real", "f", {&bits, reals});
  batch.add("flag", "b", {nullptr, &bits});
  batch.add("time", "tsu:UTC", {nullptr, micros});
  batch.add("price", "d:9,2", {nullptr, cents});
  batch.add("none", "n", {});
  const Table table = table_from_arrow(batch.schema, batch.array);
  EXPECT_THAT(table["real"].numbers(), ElementsAre(1.5, testing::IsNan()));
  EXPECT_THAT(table["flag"].numbers(), ElementsAre(1, 0));
  EXPECT_THAT(table["time"].numbers(), ElementsAre(0.5, -1));
  EXPECT_THAT(table["price"].numbers(), ElementsAre(4.99, -1.5));
  EXPECT_THAT(table["none"].numbers(), testing::Each(testing::IsNan()));
}

TEST(ArrowImport, ReadsEveryKindOfTextAndKeepsLongIdsExact) {
  const std::int32_t offsets[]{0, 2, 4, 6};
  const std::int8_t codes[]{0, 2, 0};
  const std::int64_t ids[]{0, 9007199254740993, 9007199254740992};
  const std::int32_t views[]{0, 0, 0, 0, 2, 'o' | 'k' << 8, 0, 0, 13, 0, 0, 2};
  RecordBatch batch(3);
  batch.add("text", "u", {nullptr, offsets, "USDEBR"});
  batch.add("view", "vu", {nullptr, views, "..thirteen long"});
  batch.add("id", "l", {nullptr, ids});
  batch.add("coded", "c", {nullptr, codes});
  std::tie(batch.child_types[3]->dictionary, batch.child_arrays[3]->dictionary) =
      batch.part("", "u", {nullptr, offsets, "USDEBR"});
  const Table table = table_from_arrow(batch.schema, batch.array, {"id"});
  EXPECT_THAT(table["text"].levels(), ElementsAre("DE", "BR"));
  EXPECT_THAT(table["view"].levels(), ElementsAre("ok", "thirteen long"));
  EXPECT_THAT(table["id"].levels(), ElementsAre("9007199254740993", "9007199254740992"));
  EXPECT_THAT(table["coded"].levels(), ElementsAre("BR", "US"));
}

TEST(ArrowImport, NamesAColumnOfAnotherType) {
  RecordBatch batch(2);
  batch.add("items", "+l", {nullptr});
  EXPECT_ERROR(table_from_arrow(batch.schema, batch.array),
               "column 'items' has the Arrow type '+l'");
}

/// Gives one batch twice, then ends or fails.
struct Source {
  RecordBatch batch{3};
  int last_status = 0;
  int given = 0;
  int released = 0;

  static Source& of(void* data) { return *static_cast<Source*>(data); }

  ArrowArrayStream stream() {
    batch.array.private_data = this;
    batch.array.release = [](ArrowArray* array) { ++of(array->private_data).released; };
    return {[](ArrowArrayStream* self, ArrowSchema* out) {
              *out = of(self->private_data).batch.schema;
              return 0;
            },
            [](ArrowArrayStream* self, ArrowArray* out) {
              Source& source = of(self->private_data);
              if (source.given++ == 2) return source.last_status;
              *out = source.batch.array;
              return 0;
            },
            [](ArrowArrayStream*) { return "disk on fire"; },
            [](ArrowArrayStream* self) { ++of(self->private_data).released; }, this};
  }
};

TEST(ArrowImport, JoinsAStreamsBatchesAndReleasesEverything) {
  const std::int16_t values[]{0, 1, 2};
  for (const int status : {0, 5}) {
    Source source{.last_status = status};
    source.batch.add("x", "s", {nullptr, values});
    ArrowArrayStream stream = source.stream();
    if (status == 0) {
      EXPECT_THAT(table_from_arrow(&stream)["x"].numbers(), ElementsAre(1, 2, 1, 2));
    } else {
      EXPECT_THROW(table_from_arrow(&stream), Error);
    }
    EXPECT_EQ(source.released, 3);
  }
}

}  // namespace
}  // namespace baleen
