// Each of a block's threads is a thread of the CPU. Those run far out of step, so a missing barrier
// shows. Both sides of a product are in shared memory, so each can compute its own sums.
#include "tests/engine/cuda/emulated_strips.h"

#include <array>
#include <atomic>
#include <barrier>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>
#include <thread>

#include "tests/engine/cuda/emulated_intrinsics.h"

namespace inkling::engine::strips {
namespace {

thread_local int the_thread = 0;
thread_local std::barrier<>* the_barrier = nullptr;

int Uniform(int value) { return value; }
int FirstBit(int value) { return std::countr_zero(static_cast<unsigned>(value)); }
float ReadByte(const uint8_t* address) { return *address; }
uint4 ReadPiece(const uint4& piece) { return piece; }
void PublishToAsyncProxy() {}
void SyncComputingThreads() { the_barrier->arrive_and_wait(); }

uint32_t PackRectified(float low, float high) { return LargerHalves(PackHalves(low, high), 0); }

int PlaceOfPair(int pair, int pitch) {
  return (pair / 2 * pitch + pair % 2 * 8) * 4 + the_thread % kLanes;
}

uint4 LoadPairs(const uint4* pieces, int pitch) {
  const auto pair = [&](int i) {
    return reinterpret_cast<const uint32_t*>(pieces)[PlaceOfPair(i, pitch)];
  };
  return {pair(0), pair(1), pair(2), pair(3)};
}

void StorePairs(uint4 pairs, uint4* pieces, int pitch) {
  for (int i = 0; const uint32_t pair : {pairs.x, pairs.y, pairs.z, pairs.w}) {
    reinterpret_cast<uint32_t*>(pieces)[PlaceOfPair(i++, pitch)] = pair;
  }
}

// Here each lane arrives by itself.
class Mbarrier {
 public:
  void Init(int warps) {
    lanes_ = warps * kLanes;
    arrived_ = 0;
    phases_ = 0;
  }

  void Arrive(int lanes = 1) {
    const int arrived = arrived_ += lanes;
    if (arrived % lanes_ != 0) return;
    ++phases_;
    phases_.notify_all();
  }

  void ArriveAndCopy(void* to, const void* from, int bytes) {
    std::memcpy(to, from, bytes);
    Arrive(kLanes);
  }

  void Wait(int phase) const {
    for (int ended = phases_; ended <= phase; ended = phases_) phases_.wait(ended);
  }

 private:
  int lanes_;
  std::atomic<int> arrived_;
  std::atomic<int> phases_;
};

struct Matrix {
  Matrix operator+(int pieces) const { return {start + pieces, to_second_piece, to_ninth_line}; }

  std::array<float, kTermChannels> Line(int line) const {
    static const std::vector<float> floats = [] {
      std::vector<float> all(1 << 16);
      for (uint32_t bits = 0; bits < all.size(); ++bits) all[bits] = UnpackHalves(bits).x;
      return all;
    }();
    const uint4* const first = start + line / 8 * to_ninth_line + line % 8;
    const auto halves = std::bit_cast<std::array<uint16_t, kTermChannels>>(
        std::array{first[0], first[to_second_piece]});
    std::array<float, kTermChannels> numbers{};
    std::ranges::transform(halves, numbers.begin(), [](uint16_t bits) { return floats[bits]; });
    return numbers;
  }

  const uint4* start;
  int to_second_piece;
  int to_ninth_line;
};

// The layout of the sums is that of the PTX manual's figure for wgmma.m64nNk16.
template <int kSums>
void AddProducts(float (&sums)[kSums], Matrix in, const int16_t* terms, int count, Matrix weights,
                 int step) {
  const int row = the_thread % kWarpgroupThreads / kLanes * 16 + the_thread % kLanes / 4;
  for (int term = 0; term < count; ++term) {
    const auto upper = (in + terms[term]).Line(row);
    const auto lower = (in + terms[term]).Line(row + 8);
    for (int i = 0; i < kSums / 2; ++i) {
      const auto column = (weights + term * step).Line(i / 2 * 8 + the_thread % 4 * 2 + i % 2);
      float* const own = &sums[i / 2 * 4 + i % 2];
      own[0] = std::inner_product(column.begin(), column.end(), upper.begin(), own[0]);
      own[2] = std::inner_product(column.begin(), column.end(), lower.begin(), own[2]);
    }
  }
}

}  // namespace
}  // namespace inkling::engine::strips

#include "engine/backends/cuda/strips/block.cuh"

namespace inkling::engine::strips {
namespace {

void RunBlock(const Stage& stage, int block, int blocks) {
  const auto shared = std::make_unique<SharedMemory>();
  std::ranges::copy(Unwritten(kMapBytes), shared->maps);
  shared->Init();
  std::barrier<> barrier(kComputingThreads);
  std::vector<std::jthread> threads(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads[thread] = std::jthread([&, thread] {
      the_thread = thread;
      the_barrier = &barrier;
      RunThread(stage, *shared, thread, block, blocks);
    });
  }
}

}  // namespace

std::vector<float> Emulate(const Plan& plan, std::span<const uint8_t> strips, int blocks) {
  const Stage& last = plan.stages.back();
  const size_t count = strips.size() / last.pixels.height / last.pixels.width;
  std::vector<float> outputs(count * last.strip_columns * last.answer_channels.value, NAN);
  const general::Call call{strips.data(), outputs.data(), static_cast<int>(count)};
  std::vector<uint4> workspace = Unwritten(plan.WorkspaceBytes(call.rows));
  for (Stage stage : plan.stages) {
    stage.binding = {.record = &call, .workspace = reinterpret_cast<char*>(workspace.data())};
    stage.constants = reinterpret_cast<const char*>(plan.constants.bytes().data());
    for (int block = 0; block < blocks; ++block) RunBlock(stage, block, blocks);
  }
  return outputs;
}

}  // namespace inkling::engine::strips
