#pragma once

#include <cublasLt.h>
#include <dlfcn.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "baleen/cuda/check.cuh"
#include "baleen/cuda/runtime.hpp"

namespace baleen::gpu {

/// A function of cuBLASLt. The library is half a gigabyte, and only large models need it, so it is
/// opened on first use; a program then starts quickly, and also where CUDA is not installed.
template <class Function>
Function* cublas_function(const char* name) {
  static const std::string file = message("libcublasLt.so.", CUBLAS_VER_MAJOR);
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_NODELETE);
  if (library == nullptr) fail("a model of this size needs cuBLASLt: ", dlerror());
  void* function = dlsym(library, name);
  dlclose(library);
  require(function != nullptr, file, " has no function ", name);
  return reinterpret_cast<Function*>(function);
}

#define BALEEN_CUBLAS(name) cublas_function<decltype(cublasLt##name)>("cublasLt" #name)

inline void check(cublasStatus_t status, std::string_view doing) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail("cuBLASLt failed to ", doing, ": ", BALEEN_CUBLAS(GetStatusString)(status));
}

/// Large matrix products. They are set up only while a graph is recorded, so nothing is cached.
class Products {
 public:
  static constexpr std::size_t kWorkspaceBytes = std::size_t{32} << 20U;

  explicit Products(std::shared_ptr<void> workspace) : workspace_(std::move(workspace)) {
    cublasLtHandle_t handle = nullptr;
    check(BALEEN_CUBLAS(Create)(&handle), "start");
    handle_.reset(handle, BALEEN_CUBLAS(Destroy));
  }

  void multiply(const Gemm& gemm, bool strict, cudaStream_t stream) const {
    const auto operation = describe(gemm, strict);
    const auto a = describe(gemm.a, gemm.m, gemm.k);
    const auto b = describe(gemm.b, gemm.k, gemm.n);
    const auto c = describe(gemm.c, gemm.m, gemm.n);
    cublasLtMatmulHeuristicResult_t choice{};
    int found = 0;
    check(BALEEN_CUBLAS(MatmulAlgoGetHeuristic)(handle_.get(), operation.get(), a.get(), b.get(),
                                                c.get(), c.get(), preferences(gemm).get(), 1,
                                                &choice, &found),
          "choose a product");
    require(found > 0, "cuBLASLt has no product of ", gemm.m, " x ", gemm.k, " by ", gemm.k, " x ",
            gemm.n);
    const float one = 1;
    const float zero = 0;
    check(BALEEN_CUBLAS(Matmul)(handle_.get(), operation.get(), &one, gemm.a.first, a.get(),
                                gemm.b.first, b.get(), &zero, gemm.c.first, c.get(), gemm.c.first,
                                c.get(), &choice.algo, workspace_.get(), kWorkspaceBytes, stream),
          "multiply");
  }

 private:
  static Owned<cublasLtMatmulDesc_t> describe(const Gemm& gemm, bool strict) {
    cublasLtMatmulDesc_t operation = nullptr;
    check(BALEEN_CUBLAS(MatmulDescCreate)(
              &operation, strict ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F_FAST_TF32,
              CUDA_R_32F),
          "describe a product");
    Owned<cublasLtMatmulDesc_t> owned(operation, BALEEN_CUBLAS(MatmulDescDestroy));
    const auto set = [&](cublasLtMatmulDescAttributes_t attribute, const Gemm::Matrix& matrix) {
      const std::int32_t value = matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
      check(BALEEN_CUBLAS(MatmulDescSetAttribute)(operation, attribute, &value, sizeof value),
            "describe a product");
    };
    set(CUBLASLT_MATMUL_DESC_TRANSA, gemm.a);
    set(CUBLASLT_MATMUL_DESC_TRANSB, gemm.b);
    return owned;
  }

  static Owned<cublasLtMatrixLayout_t> describe(const Gemm::Matrix& matrix, int rows, int columns) {
    if (matrix.transposed) std::swap(rows, columns);
    cublasLtMatrixLayout_t layout = nullptr;
    check(BALEEN_CUBLAS(MatrixLayoutCreate)(&layout, CUDA_R_32F, rows, columns, matrix.stride),
          "describe a matrix");
    return {layout, BALEEN_CUBLAS(MatrixLayoutDestroy)};
  }

  /// Unless told, cuBLASLt assumes 256-byte alignment, which a slice or an odd width lacks.
  static Owned<cublasLtMatmulPreference_t> preferences(const Gemm& gemm) {
    cublasLtMatmulPreference_t preference = nullptr;
    check(BALEEN_CUBLAS(MatmulPreferenceCreate)(&preference), "set preferences");
    Owned<cublasLtMatmulPreference_t> owned(preference, BALEEN_CUBLAS(MatmulPreferenceDestroy));
    const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
      check(
          BALEEN_CUBLAS(MatmulPreferenceSetAttribute)(preference, attribute, &value, sizeof value),
          "set preferences");
    };
    const auto alignment = [](const Gemm::Matrix& matrix) {
      const std::uintptr_t bits =
          reinterpret_cast<std::uintptr_t>(matrix.first) | matrix.stride * sizeof(float) | 256U;
      return static_cast<std::uint32_t>(bits & -bits);
    };
    set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{kWorkspaceBytes});
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment(gemm.a));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment(gemm.b));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment(gemm.c));
    set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment(gemm.c));
    return owned;
  }

  std::shared_ptr<void> workspace_;
  Owned<cublasLtHandle_t> handle_;
};

#undef BALEEN_CUBLAS

}  // namespace baleen::gpu
