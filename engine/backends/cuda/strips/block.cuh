// One thread's part in the strip kernel. The intrinsics must be declared first.
#pragma once

#include <algorithm>

#include "engine/backends/cuda/strips/stage.h"

namespace inkling::engine::strips {

struct SharedMemory {
  Mbarrier filled[kSlots];
  Mbarrier emptied[kSlots];
  alignas(kMarginBytes) uint4 maps[kMapBytes / kPieceBytes];
  uint4 slots[kSlots][kSlotBytes / kPieceBytes];

  // One thread calls it, before any other goes on.
  __device__ void Init() {
    for (Mbarrier& barrier : filled) barrier.Init(1);
    for (Mbarrier& barrier : emptied) barrier.Init(kComputingThreads / kLanes);
    PublishToAsyncProxy();
  }
};

static_assert(sizeof(SharedMemory) == kSharedBytes);

// The weights of all rounds pass through the ring, once for each tile.
__device__ inline void FetchWeights(const Stage& stage, SharedMemory& shared, int tiles) {
  unsigned turn = 0;
  for (int i = 0; i < tiles * stage.round_count; ++i) {
    const Round& round = stage.rounds[i % stage.round_count];
    for (int term = 0; term < round.terms; term += round.slot_terms, ++turn) {
      const unsigned slot = turn % kSlots;
      shared.emptied[slot].Wait(static_cast<int>(turn / kSlots) - 1);
      shared.filled[slot].ArriveAndCopy(
          shared.slots[slot], stage.constants + round.weights + term * round.term_bytes(),
          std::min<int>(round.slot_terms, round.terms - term) * round.term_bytes());
    }
  }
}

class ComputingThread {
 public:
  // The compiler must know that all lanes have the same `warpgroup`.
  __device__ ComputingThread(const Stage& stage, SharedMemory& shared, int thread, int warpgroup)
      : stage_(stage), shared_(shared), thread_(thread), warpgroup_(warpgroup) {}

  __device__ __forceinline__ void Run(int tile) {
    first_column_ = tile * stage_.good_columns - stage_.spoilt_left;
    FindOwnColumns();
    stage_.first ? LoadPixels() : LoadPassed();
    EndLayer();
    for (int i = 0; i < stage_.round_count; ++i) {
      const Round& round = stage_.rounds[i];
      RunRound<kMaxTaskOutputs>(round);
      if (round.ends_layer) EndLayer();
    }
    stage_.first ? StorePassed() : StoreAnswers();
    SyncComputingThreads();
  }

 private:
  // A column of the tile. Between the strips, `strip` is negative.
  struct Column {
    int strip;
    int x;
  };

  __device__ const general::Call& call() const { return *stage_.binding.record; }

  __device__ Column ColumnAt(int in_tile) const {
    const int column = first_column_ + in_tile;
    const int strip = stage_.pitch.Into(std::max(column, 0));
    const int x = column - strip * stage_.pitch.value;
    return {x >= 0 && x < stage_.strip_columns && strip < strips_ ? strip : -1, x};
  }

  __device__ static void EndLayer() {
    PublishToAsyncProxy();
    SyncComputingThreads();
  }

  // To move whole maps, each thread keeps to one column. The tile's width is a power of two.
  __device__ int moved_column() const { return thread_ & (stage_.tile_columns - 1); }

  // Calls visit(piece, its place in the map).
  template <typename Visit>
  __device__ __forceinline__ void ForEachPiece(int pieces, Visit visit) const {
    const int shift = FirstBit(stage_.tile_columns);
    const int step = kComputingThreads >> shift;
    const int first = thread_ >> shift;
#pragma unroll 4
    for (int piece = first < step ? first : pieces; piece < pieces; piece += step) {
      visit(piece, (piece << shift) + moved_column());
    }
  }

  __device__ __forceinline__ void LoadPixels() {
    const Pixels& pixels = stage_.pixels;
    const Column column = ColumnAt(moved_column());
    const int first = column.x * pixels.column_step - pixels.before;
    const int width = column.strip < 0 ? 0 : pixels.width;
    const uint8_t* const strip = call().in + int64_t{column.strip} * pixels.height * width;
    ForEachPiece((pixels.height + 1) / 2 * 2, [&](int y, int place) {
      const uint8_t* const row = strip + (std::min(y, pixels.height - 1) * width + first);
      const auto level = [&](int i) {
        const bool inside = static_cast<unsigned>(first + i) < static_cast<unsigned>(width);
        return inside ? ReadByte(row + i) * pixels.scale + pixels.offset : 0;
      };
      const auto pair = [&](int i) { return PackHalves(level(i), level(i + 1)); };
      const uint4 piece = {pair(0), pair(2), pair(4), pair(6)};
      shared_.maps[place] = y < pixels.height ? piece : uint4{};
    });
  }

  __device__ uint4& Passed(int piece, Column column) const {
    auto* const all = reinterpret_cast<uint4*>(stage_.binding.workspace);
    return all[(piece * strips_ + column.strip) * stage_.strip_columns + column.x];
  }

  __device__ __forceinline__ void LoadPassed() {
    const Column column = ColumnAt(moved_column());
    ForEachPiece(stage_.passed_pieces, [&](int piece, int place) {
      shared_.maps[place] = column.strip < 0 ? uint4{} : ReadPiece(Passed(piece, column));
    });
  }

  __device__ __forceinline__ void StorePassed() const {
    const Column column = ColumnAt(moved_column());
    const int good = moved_column() - stage_.spoilt_left;
    if (column.strip < 0 || good < 0 || good >= stage_.good_columns) return;
    ForEachPiece(stage_.passed_pieces, [&](int piece, int place) {
      Passed(piece, column) = shared_.maps[stage_.result + place];
    });
  }

  // Neighbouring lanes write neighbouring numbers, since those may go to the host's memory.
  __device__ __forceinline__ void StoreAnswers() const {
    const int channels = stage_.answer_channels.value;
    const auto* const map = reinterpret_cast<const float*>(shared_.maps + stage_.result);
    float* const out = stage_.binding.out == nullptr ? call().out : stage_.binding.out;
#pragma unroll 4
    for (int i = thread_; i < stage_.good_columns * channels; i += kComputingThreads) {
      const int good = stage_.answer_channels.Into(i);
      const unsigned channel = i - good * channels;
      const int in_tile = stage_.spoilt_left + good;
      const auto [strip, x] = ColumnAt(in_tile);
      if (strip < 0) continue;
      out[(int64_t{strip} * stage_.strip_columns + x) * channels + channel] =
          map[(channel / kPieceChannels * stage_.tile_columns + in_tile) * kPieceChannels +
              channel % kPieceChannels];
    }
  }

  // The thread has two channels of each piece, in this column of its task and in the eighth after.
  __device__ int own_column() const { return warp_column() + thread_ % kLanes / 4; }
  __device__ int own_pair() const { return thread_ % 4; }
  __device__ int warp_column() const { return thread_ % kWarpgroupThreads / kLanes * 16; }

  __device__ __forceinline__ void FindOwnColumns() {
    inside_ = 0;
    for (int task = 0; task < stage_.tile_columns; task += kTaskColumns) {
      for (const int column : {task, task + 8}) {
        if (ColumnAt(column + own_column()).strip >= 0) inside_ |= 1U << column / 8;
      }
    }
  }

  // Calls visit(eight sums, the warp's first column of their two pieces).
  template <int kOutputs, typename Visit>
  __device__ __forceinline__ void ForEachTerm(float (&sums)[kOutputs / 2], int map,
                                              Visit visit) const {
    uint4* pieces = shared_.maps + map + warp_column();
#pragma unroll
    for (int i = 0; i < kOutputs / 2; i += 8, pieces += 2 * stage_.tile_columns) {
      visit(&sums[i], pieces);
    }
  }

  template <int kOutputs>
  __device__ __forceinline__ void RunRound(const Round& round) {
    if constexpr (kOutputs > kTermChannels) {
      if (round.task_outputs < kOutputs) return RunRound<kOutputs - kTermChannels>(round);
    }
    const Task& task = round.tasks[warpgroup_];
    float sums[kOutputs / 2];
    StartSums<kOutputs>(round, task, sums);
    Multiply<kOutputs>(round, task, sums);
    if (round.overwrites) SyncComputingThreads();
    if (task.out != Task::kNone) WriteSums<kOutputs>(round, task, sums);
  }

  template <int kOutputs>
  __device__ __forceinline__ void StartSums(const Round& round, const Task& task,
                                            float (&sums)[kOutputs / 2]) const {
    const char* const bias =
        stage_.constants + round.bias + (task.slice + 2 * own_pair()) * sizeof(float);
#pragma unroll
    for (int piece = 0; piece < kOutputs / kPieceChannels; ++piece) {
      const auto pair = ReadConstant<float2>(bias + piece * kPieceChannels * sizeof(float));
      sums[4 * piece] = sums[4 * piece + 2] = pair.x;
      sums[4 * piece + 1] = sums[4 * piece + 3] = pair.y;
    }
    if (task.residual == Task::kNone) return;
    ForEachTerm<kOutputs>(sums, task.residual, [&](float* eight, const uint4* pieces) {
      const uint4 pairs = LoadPairs(pieces, stage_.tile_columns);
      for (const uint32_t pair : {pairs.x, pairs.y, pairs.z, pairs.w}) {
        *eight++ += UnpackHalves(pair).x;
        *eight++ += UnpackHalves(pair).y;
      }
    });
  }

  // The other warpgroups keep the tensor cores busy while this one waits. One that has no task, or
  // whose columns are past the last strip, must still pass each slot on.
  template <int kOutputs>
  __device__ __forceinline__ void Multiply(const Round& round, const Task& task,
                                           float (&sums)[kOutputs / 2]) {
    const bool needed = first_column_ + task.column < strips_ * stage_.pitch.value;
    const int end_term = needed ? task.end_term : 0;
    const Matrix in(shared_.maps + task.in, stage_.tile_columns, 8);
    const Matrix ring(shared_.slots[0] + 2 * task.slice, 8, 16);
    const int step = round.term_bytes() / kPieceBytes;
    for (int held = 0; held < round.terms; held += round.slot_terms, ++turn_) {
      const int slot = static_cast<int>(turn_ % kSlots);
      const int first = std::max<int>(held, task.first_term);
      const int count = std::min(held + round.slot_terms, end_term) - first;
      shared_.filled[slot].Wait(static_cast<int>(turn_ / kSlots));
      if (count > 0) {
        AddProducts(sums, in, &stage_.terms[round.first_term + first], count,
                    ring + (slot * (kSlotBytes / kPieceBytes) + (first - held) * step), step);
      }
      shared_.emptied[slot].Arrive();
    }
  }

  template <int kOutputs>
  __device__ __forceinline__ void WriteSums(const Round& round, const Task& task,
                                            float (&sums)[kOutputs / 2]) const {
    if (round.wide) return WriteFloats<kOutputs>(round, task, sums);
    const auto mask = [&](int later) { return 0 - (inside_ >> (task.column / 8 + later) & 1); };
    const auto write = [&](auto pack) {
      ForEachTerm<kOutputs>(sums, task.out, [&](const float* eight, uint4* pieces) {
        const auto pair = [&](int i) { return pack(eight[2 * i], eight[2 * i + 1]) & mask(i % 2); };
        StorePairs({pair(0), pair(1), pair(2), pair(3)}, pieces, stage_.tile_columns);
      });
    };
    round.relu ? write([](float low, float high) { return PackRectified(low, high); })
               : write([](float low, float high) { return PackHalves(low, high); });
  }

  template <int kOutputs>
  __device__ __forceinline__ void WriteFloats(const Round& round, const Task& task,
                                              const float (&sums)[kOutputs / 2]) const {
    auto* const map = reinterpret_cast<float2*>(shared_.maps + task.out);
    const float floor = round.relu ? 0 : -INFINITY;
#pragma unroll
    for (int i = 0; i < kOutputs / 4; ++i) {
      const int place = i / 2 * stage_.tile_columns + own_column() + i % 2 * 8;
      map[place * 4 + own_pair()] = {Larger(sums[2 * i], floor), Larger(sums[2 * i + 1], floor)};
    }
  }

  const Stage& stage_;
  SharedMemory& shared_;
  const unsigned thread_;
  const int warpgroup_;
  const int strips_ = Uniform(call().rows);
  int first_column_ = 0;
  uint32_t inside_ = 0;  // For each 8 columns that have one of its own: whether it is in a strip.
  unsigned turn_ = 0;    // Of the ring.
};

// A block takes every `blocks`th tile.
__device__ __forceinline__ void RunThread(const Stage& stage, SharedMemory& shared, int thread,
                                          int block, int blocks) {
  const int tiles = stage.Tiles(Uniform(stage.binding.record->rows));
  const int warpgroup = Uniform(thread / kWarpgroupThreads);
  if (warpgroup < kWarpgroups) {
    ComputingThread computing(stage, shared, thread, warpgroup);
    for (int tile = block; tile < tiles; tile += blocks) computing.Run(tile);
  } else if (thread == kComputingThreads) {
    FetchWeights(stage, shared, (tiles - block + blocks - 1) / blocks);
  }
}

}  // namespace inkling::engine::strips
