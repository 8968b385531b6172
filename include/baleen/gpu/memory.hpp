#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "baleen/cuda/runtime.hpp"

namespace baleen::gpu {

/// Device memory that lives as long as this object.
class Memory {
 public:
  explicit Memory(Runtime& runtime) : runtime_(runtime) {}

  template <class T>
  T* zeros(std::size_t count) {
    return static_cast<T*>(blocks_.emplace_back(runtime_.allocate(count * sizeof(T))).get());
  }

  template <class Values>
  auto* copy_of(const Values& values) {
    auto* copy = zeros<typename Values::value_type>(values.size());
    transfer(copy, values.data(), values.size());
    return copy;
  }

  template <class T>
  Array<T> array_of(const std::vector<T>& values) {
    return {copy_of(values), static_cast<int>(values.size())};
  }

  /// In either direction. It waits, for earlier work too, so both arrays are then free for any use.
  template <class T>
  void transfer(T* to, const T* from, std::size_t count) const {
    runtime_.copy(to, from, count * sizeof(T));
    runtime_.wait();
  }

 private:
  Runtime& runtime_;
  std::vector<std::shared_ptr<void>> blocks_;
};

/// One array with a part for each model of a population, on the host and on the device. A transfer
/// costs far more than its bytes do, so all parts move in one.
template <class T>
class Mirror {
 public:
  Mirror(Runtime& runtime, std::size_t size)
      : memory_(runtime), on_host_(size), on_device_(memory_.zeros<T>(size)) {}

  struct Part {
    std::span<T> on_host;
    T* on_device;
  };

  Part take(std::size_t size) {
    taken_ += size;
    return {std::span(on_host_).subspan(taken_ - size, size), on_device_ + taken_ - size};
  }

  void send() { memory_.transfer(on_device_, on_host_.data(), on_host_.size()); }
  void fetch() { memory_.transfer(on_host_.data(), on_device_, on_host_.size()); }

 private:
  Memory memory_;
  std::vector<T> on_host_;
  T* on_device_;
  std::size_t taken_ = 0;
};

}  // namespace baleen::gpu
