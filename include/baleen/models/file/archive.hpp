#pragma once

// The container of a model file, in the safetensors layout: the length of a JSON header as 8 bytes,
// the header, then raw little-endian arrays. The last array is a checksum of every byte before it.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "baleen/core/aligned.hpp"
#include "baleen/core/atomic_file.hpp"
#include "baleen/core/checksum.hpp"
#include "baleen/models/json.hpp"

namespace baleen {

static_assert(std::endian::native == std::endian::little);

/// A JSON description and named arrays of float, double or int32.
class Archive {
 public:
  static constexpr int kFormatVersion = 1;
  static constexpr std::uint64_t kLongestHeader = 100'000'000;

  Json description = Json::object();

  template <class T>
  void put(const std::string& name, std::span<const T> values) {
    arrays_[name] = {type_name<T>(),
                     {reinterpret_cast<const char*>(values.data()), values.size_bytes()}};
  }

  template <class T>
  AlignedVector<T> get(const std::string& name) const {
    const auto array = arrays_.find(name);
    require(array != arrays_.end() && array->second.type == type_name<T>(), "it has no array '",
            name, "'");
    const std::string& bytes = array->second.bytes;
    AlignedVector<T> values(bytes.size() / sizeof(T));
    std::copy_n(bytes.data(), values.size() * sizeof(T), reinterpret_cast<char*>(values.data()));
    return values;
  }

  /// Takes in the arrays of `part`, under names that start with `prefix`, and returns its
  /// description.
  Json embed(const std::string& prefix, Archive part) {
    for (auto& [name, array] : part.arrays_) arrays_[prefix + name] = std::move(array);
    return std::move(part.description);
  }

  /// The archive that was embedded with `prefix`.
  Archive embedded(const std::string& prefix, const Json& its_description) const {
    Archive part;
    part.description = its_description;
    for (auto array = arrays_.lower_bound(prefix);
         array != arrays_.end() && array->first.starts_with(prefix); ++array)
      part.arrays_[array->first.substr(prefix.size())] = array->second;
    return part;
  }

  void save(const std::filesystem::path& path) const {
    write_file(path, with_json_errors("cannot save the model", [&] { return to_bytes(); }));
  }

  /// Returns interpret(archive) once the whole file is checked. Every error names the file.
  template <class Interpret>
  static auto load(const std::filesystem::path& path, const Interpret& interpret) {
    try {
      return with_json_errors("it is damaged", [&] { return interpret(read(path)); });
    } catch (const Error& error) {
      fail("cannot load the model ", path, ": ", error.what());
    }
  }

 private:
  struct Array {
    std::string type;
    std::string bytes;
  };

  static constexpr std::size_t kWord = sizeof(std::uint64_t);

  template <class T>
  static std::string type_name() {
    static_assert(std::is_floating_point_v<T> || std::is_same_v<T, std::int32_t>);
    return message(std::is_floating_point_v<T> ? 'F' : 'I', 8 * sizeof(T));
  }

  static std::string word_bytes(std::uint64_t word) {
    return {reinterpret_cast<const char*>(&word), kWord};
  }

  std::string to_bytes() const {
    Json header{{"__metadata__",
                 {{"format", "baleen"},
                  {"version", std::to_string(kFormatVersion)},
                  {"description", description.dump()}}}};
    std::size_t end = 0;
    const auto entry = [&](const std::string& type, std::size_t bytes) {
      end += bytes;
      return Json{{"dtype", type},
                  {"shape", {bytes / (type == "F64" ? 8 : 4)}},
                  {"data_offsets", {end - bytes, end}}};
    };
    for (const auto& [name, array] : arrays_) header[name] = entry(array.type, array.bytes.size());
    header["checksum"] = entry("U32", kWord);

    std::string text = header.dump();
    text.resize((text.size() + kWord - 1) / kWord * kWord, ' ');
    require(text.size() <= kLongestHeader,
            "cannot save the model: its names and levels take more than ", kLongestHeader,
            " bytes");
    std::string bytes = word_bytes(text.size()) + text;
    for (const auto& array : arrays_) bytes += array.second.bytes;
    bytes += word_bytes(checksum(bytes));
    return bytes;
  }

  /// Each part is checked before the next is read, so a large file of another kind, or one that
  /// claims a large size, costs nothing.
  static Archive read(const std::filesystem::path& path) {
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(path, error);
    require(!error, error.message());
    std::ifstream file(path, std::ios::binary);
    require(file.is_open(), "it cannot be opened");
    std::string bytes;
    const auto read_up_to = [&](std::size_t end) {
      require(end <= size, "it is cut short");
      const std::size_t first = bytes.size();
      bytes.resize(end);
      require(file.read(&bytes[first], static_cast<std::streamsize>(end - first)).good(),
              "it cannot be read to its end");
    };
    require(size > kWord, "it is not a Baleen model file");
    read_up_to(kWord + 1);
    std::uint64_t length = 0;
    std::memcpy(&length, bytes.data(), kWord);
    require(bytes.back() == '{' && length > 0 && length <= kLongestHeader,
            "it is not a Baleen model file");
    read_up_to(kWord + length);
    Json header = parse_json(std::string_view(bytes).substr(kWord), "its header is damaged");
    check_format(header.value("__metadata__", Json::object()));
    const auto data_size = header.at("checksum").at("data_offsets").at(1).get<std::uint64_t>();
    require(data_size <= size - bytes.size(), "it is cut short");
    require(data_size == size - bytes.size() && data_size >= kWord,
            "it is damaged: it goes on after its end");
    read_up_to(size);
    const std::string_view all = bytes;
    require(all.ends_with(word_bytes(checksum(all.substr(0, size - kWord)))),
            "it is damaged: the checksum does not match");
    return unpacked(std::move(header), all.substr(kWord + length));
  }

  static void check_format(const Json& metadata) {
    require(metadata.value("format", "") == "baleen", "it is not a Baleen model file");
    const std::string version = metadata.value("version", "");
    require(version == std::to_string(kFormatVersion), "it has format version ", version,
            ", and this Baleen reads version ", kFormatVersion);
  }

  static Archive unpacked(Json header, std::string_view data) {
    Archive archive;
    archive.description =
        parse_json(header["__metadata__"].at("description").get<std::string>(), "it is damaged");
    header.erase("__metadata__");
    header.erase("checksum");
    std::size_t end = 0;
    for (const auto& [name, entry] : header.items()) {
      const std::size_t first =
          std::exchange(end, entry.at("data_offsets").at(1).get<std::size_t>());
      require(entry.at("data_offsets").at(0) == first && first <= end && end <= data.size(),
              "it is damaged: array '", name, "' is out of place");
      archive.arrays_[name] = {entry.at("dtype"), std::string(data.substr(first, end - first))};
    }
    return archive;
  }

  std::map<std::string, Array> arrays_;
};

}  // namespace baleen
