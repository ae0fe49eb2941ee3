// What the host tells the strip kernel, which runs a line reader's convolutions on Hopper.
//
// The strips of a batch lie end to end as one long map, with columns of zeros between them. A block
// takes a tile of its columns through all the layers of a stage, and keeps each map in shared
// memory:
//
//     [row][piece of 8 channels][column][8 channels]
//
// `wgmma` reads 64 neighbouring columns of two pieces from there as they lie. So a tap of a window
// is only another address, and nothing is unrolled. Each layer spoils the columns whose windows
// leave the tile, so tiles overlap.
#pragma once

#include <cstdint>

#include "engine/backends/cuda/general/instruction.h"

namespace inkling::engine::strips {

using general::kLanes;
using general::kPieceChannels;

// Five warpgroups compute, and one more warp fetches their weights.
inline constexpr int kWarpgroups = 5;
inline constexpr int kWarpgroupThreads = 4 * kLanes;
inline constexpr int kComputingThreads = kWarpgroups * kWarpgroupThreads;
inline constexpr int kThreads = kComputingThreads + kLanes;

// One product takes 64 columns and one term, which is 16 channels at one tap.
inline constexpr int kTaskColumns = 64;
inline constexpr int kTermChannels = 2 * kPieceChannels;
inline constexpr int kMaxTaskOutputs = 96;  // Their sums take half of a thread's registers.

// A piece of one column. It is the unit of all offsets into shared memory.
inline constexpr int kPieceBytes = 16;

// Shared memory holds a margin, the maps, and a ring of slots that the weights pass through. The
// margin has the ring's barriers, and is there for the taps left of the first map.
inline constexpr int kMarginBytes = kTaskColumns * kPieceBytes;
inline constexpr int kMapBytes = 160 << 10;
inline constexpr int kSlots = 4;
inline constexpr int kSlotBytes = 16 << 10;
inline constexpr int kSharedBytes = kMarginBytes + kMapBytes + kSlots * kSlotBytes;

inline constexpr int kMaxRounds = 28;
inline constexpr int kMaxTerms = 640;

// A warpgroup's share of a round: 64 columns of one row, for a slice of the outputs.
struct Task {
  static constexpr int16_t kNone = -1;

  int16_t in = 0;  // A term's offset counts from here.
  int16_t out = kNone;
  int16_t residual = kNone;
  int16_t column = 0;  // The first, within the tile.
  int16_t slice = 0;   // Its first output, among those of the round.
  // The terms that it leaves out are in the padding above and below the map.
  int16_t first_term = 0;
  int16_t end_term = 0;
};

// Tasks of one layer that share the same weights.
struct Round {
  // Offsets into the constants. The weights are [term][8 outputs][piece][output][channel].
  int weights;
  int bias;
  int16_t first_term;  // Among the stage's.
  int16_t terms;
  int16_t slot_terms;  // So many terms' weights fill a slot.
  int16_t outputs;
  int16_t task_outputs;
  bool relu;
  bool wide;        // The results are float32, and a piece takes twice the room.
  bool overwrites;  // They replace rows of the input.
  bool ends_layer;
  Task tasks[kWarpgroups];

  constexpr int term_bytes() const { return outputs * 2 * kPieceBytes; }
};

// The first stage makes its map from bytes. A column's 16 channels are 8 pixels of 2 rows.
struct Pixels {
  int height;
  int width;
  int column_step;  // From one column's pixels to the next one's.
  int before;       // The first column's start so far left of the strip.
  float scale;
  float offset;
};

struct Stage {
  general::Binding binding;
  const char* constants;

  // The first stage leaves its last map in the workspace, as [piece][strip][column]. The second
  // reads that, and writes the answers.
  bool first;
  Pixels pixels;
  int passed_pieces;
  general::Divisor answer_channels;
  int result;  // Where the last map lies.

  int strip_columns;
  general::Divisor pitch;  // A strip's columns, and the zeros after it.
  int tile_columns;
  int spoilt_left;
  int good_columns;

  int round_count;
  Round rounds[kMaxRounds];
  int16_t terms[kMaxTerms];

  constexpr int Tiles(int strips) const {
    return ((strips - 1) * pitch.value + strip_columns + good_columns - 1) / good_columns;
  }
};

static_assert(sizeof(Stage) <= 4096, "the limit of a kernel's arguments");

}  // namespace inkling::engine::strips
