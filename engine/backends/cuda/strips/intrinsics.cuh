// All that the strip kernel needs of the GPU itself. The tests define the same for a CPU.
#pragma once

#include "engine/backends/cuda/general/intrinsics.cuh"
#include "engine/backends/cuda/strips/stage.h"
#include "engine/backends/cuda/wgmma.cuh"

namespace inkling::engine::strips {

using fused::Mbarrier;
using fused::PublishToAsyncProxy;
using general::Larger;
using general::PackHalves;
using general::ReadConstant;
using general::UnpackHalves;

// Tells the compiler that all lanes have the same number.
__device__ __forceinline__ int Uniform(int value) { return __shfl_sync(~0U, value, 0); }

__device__ __forceinline__ int FirstBit(int value) { return __ffs(value) - 1; }

__device__ __forceinline__ float ReadByte(const uint8_t* address) {
  return general::ByteOf(__ldg(address), 0);
}

__device__ __forceinline__ uint4 ReadPiece(const uint4& piece) { return __ldg(&piece); }

// A NaN stays one.
__device__ __forceinline__ uint32_t PackRectified(float low, float high) {
  uint32_t halves;
  asm("cvt.rn.relu.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(high), "f"(low));
  return halves;
}

// A warp moves 16 columns of two pieces, which lie `pitch` apart. Each lane has the pairs of
// channels that go with its sums.
__device__ __forceinline__ uint32_t LaneAddress(const uint4* pieces, int pitch) {
  return fused::SharedAddress(pieces + fused::Lane() / 16 * pitch + fused::Lane() % 16);
}

__device__ __forceinline__ uint4 LoadPairs(const uint4* pieces, int pitch) {
  uint4 pairs;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(pairs.x), "=r"(pairs.y), "=r"(pairs.z), "=r"(pairs.w)
               : "r"(LaneAddress(pieces, pitch))
               : "memory");
  return pairs;
}

__device__ __forceinline__ void StorePairs(uint4 pairs, uint4* pieces, int pitch) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                   LaneAddress(pieces, pitch)),
               "r"(pairs.x), "r"(pairs.y), "r"(pairs.z), "r"(pairs.w)
               : "memory");
}

__device__ __forceinline__ void SyncComputingThreads() {
  asm volatile("bar.sync 1, %0;" ::"n"(kComputingThreads) : "memory");
}

// One side of a product: lines of two pieces each, where eight lines' first pieces lie together.
// This is the PTX manual's descriptor for a matrix without swizzling.
class Matrix {
 public:
  __device__ Matrix(const uint4* start, int to_second_piece, int to_ninth_line)
      : low_(fused::SharedAddress(start) / kPieceBytes + (to_second_piece << 16)),
        high_(to_ninth_line) {}

  __device__ Matrix operator+(int pieces) const {
    Matrix moved = *this;
    moved.low_ += pieces;
    return moved;
  }

  __device__ uint64_t bits() const { return uint64_t{high_} << 32 | low_; }

 private:
  uint32_t low_;
  uint32_t high_;
};

#define INKLING_NAMES_16 "%2, %3, %4, %5, %6, %7, %8, %9"
#define INKLING_NAMES_32 INKLING_NAMES_16 ", %10, %11, %12, %13, %14, %15, %16, %17"
#define INKLING_NAMES_48 INKLING_NAMES_32 ", %18, %19, %20, %21, %22, %23, %24, %25"
#define INKLING_NAMES_64 INKLING_NAMES_48 ", %26, %27, %28, %29, %30, %31, %32, %33"
#define INKLING_NAMES_80 INKLING_NAMES_64 ", %34, %35, %36, %37, %38, %39, %40, %41"
#define INKLING_NAMES_96 INKLING_NAMES_80 ", %42, %43, %44, %45, %46, %47, %48, %49"
#define INKLING_FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define INKLING_SUMS_16 INKLING_FOUR(0), INKLING_FOUR(4)
#define INKLING_SUMS_32 INKLING_SUMS_16, INKLING_FOUR(8), INKLING_FOUR(12)
#define INKLING_SUMS_48 INKLING_SUMS_32, INKLING_FOUR(16), INKLING_FOUR(20)
#define INKLING_SUMS_64 INKLING_SUMS_48, INKLING_FOUR(24), INKLING_FOUR(28)
#define INKLING_SUMS_80 INKLING_SUMS_64, INKLING_FOUR(32), INKLING_FOUR(36)
#define INKLING_SUMS_96 INKLING_SUMS_80, INKLING_FOUR(40), INKLING_FOUR(44)

// The descriptors count as outputs only so that they are numbered before the sums.
#define INKLING_PRODUCT(n)                                                                    \
  __device__ __forceinline__ void StartProduct(float(&sums)[n / 2], uint64_t a, uint64_t b) { \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.f16.f16 {" INKLING_NAMES_##n \
                 "}, %0, %1, 1, 1, 1, 0, 0;"                                                  \
                 : "+l"(a), "+l"(b), INKLING_SUMS_##n);                                       \
  }

INKLING_PRODUCT(16)
INKLING_PRODUCT(32)
INKLING_PRODUCT(48)
INKLING_PRODUCT(64)
INKLING_PRODUCT(80)
INKLING_PRODUCT(96)

// The whole warpgroup adds a product for each of the terms, of which there is at least one. The
// next term's weights are `step` further on.
template <int kSums>
__device__ __forceinline__ void AddProducts(float (&sums)[kSums], Matrix in, const int16_t* terms,
                                            int count, Matrix weights, int step) {
  const auto pin = [&] {
#pragma unroll
    for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
  };
  pin();
  // In any other shape of loop, the compiler waits for each product before it starts the next.
#pragma unroll 1
  do {
    fused::OpenGroup();
    StartProduct(sums, (in + *terms++).bits(), weights.bits());
    fused::CloseGroup();
    weights = weights + step;
  } while (--count > 0);
  fused::WaitForAllBut<0>();
  pin();
}

}  // namespace inkling::engine::strips
