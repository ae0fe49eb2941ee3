// Lanes meet only in the tensor cores' product, and no branch depends on its result. So a warp
// runs each instruction twice, one lane after another: first to note what each lane brings to each
// product, and then to compute. The second run overwrites all that the first one wrote.
#include "tests/engine/cuda/emulated_gpu.h"

#include <array>
#include <bit>
#include <cmath>

#include "tests/engine/cuda/emulated_intrinsics.h"

namespace inkling::engine::general {
namespace {

struct Product {
  float left[16][16];
  float right[8][16];  // By column.
};

struct Warp {
  std::vector<Product> products;
  bool noting = false;
  unsigned lane = 0;
  size_t next = 0;
};

thread_local Warp the_warp;

template <typename T>
T Keep(T value) {
  return value;
}

char* ToShared(char* address) { return address; }
char* InShared(char* address) { return address; }
char* InGlobal(char* address) { return address; }

float FastTanh(float x) { return std::tanh(x); }
float ByteOf(uint32_t word, int byte) { return static_cast<float>(word >> 8 * byte & 0xff); }

// The layout is that of the PTX manual's figures for mma.m16n8k16.
void AddProduct(uint4 a, uint2 b, float4& sums) {
  const unsigned g = the_warp.lane / 4;
  const unsigned k = the_warp.lane % 4 * 2;
  if (the_warp.next == the_warp.products.size()) the_warp.products.emplace_back();
  Product& product = the_warp.products[the_warp.next++];
  if (the_warp.noting) {
    const auto note = [](uint32_t pair, float* to) {
      to[0] = UnpackHalves(pair).x;
      to[1] = UnpackHalves(pair).y;
    };
    note(a.x, &product.left[g][k]);
    note(a.y, &product.left[g + 8][k]);
    note(a.z, &product.left[g][k + 8]);
    note(a.w, &product.left[g + 8][k + 8]);
    note(b.x, &product.right[g][k]);
    note(b.y, &product.right[g][k + 8]);
    return;
  }
  for (int i = 0; i < 16; ++i) {
    sums.x += product.left[g][i] * product.right[k][i];
    sums.y += product.left[g][i] * product.right[k + 1][i];
    sums.z += product.left[g + 8][i] * product.right[k][i];
    sums.w += product.left[g + 8][i] * product.right[k + 1][i];
  }
}

}  // namespace
}  // namespace inkling::engine::general

#include "engine/backends/cuda/general/instructions.cuh"

namespace inkling::engine::general {
namespace {

void RunWarp(const Instruction& op, Worker worker) {
  for (const bool noting : {true, false}) {
    if (noting && op.opcode != Opcode::kConvolve) continue;
    for (worker.lane = 0; worker.lane < kLanes; ++worker.lane) {
      the_warp.noting = noting;
      the_warp.lane = worker.lane;
      the_warp.next = 0;
      Run(op, worker);
    }
  }
}

void RunLaunch(const Segment& segment, const LaunchShape& shape) {
  const int rows = RowsOf(segment.binding);
  const int group = GroupRows(rows, segment.group_rows, shape.groups);
  const int warps = shape.threads / kLanes * shape.parts;
  for (int first = 0; first < rows; first += group) {
    std::vector<uint4> shared = Unwritten(shape.shared_bytes);
    for (const Instruction& op : std::span(segment.instructions, segment.count)) {
      for (int warp = 0; warp < warps; ++warp) {
        RunWarp(op, {segment, reinterpret_cast<char*>(shared.data()), first,
                     std::min(group, rows - first), warp, warps, 0});
      }
    }
  }
}

}  // namespace

std::vector<float> Emulate(const Program& program, const Plan& plan,
                           std::span<const uint8_t> rows) {
  const size_t count = rows.size() / program.input_bytes;
  std::vector<float> outputs(count * program.output_width, NAN);
  std::vector<uint4> workspace = Unwritten(plan.workspace_bytes);
  for (auto [segment, shape] : plan.launches) {
    segment.binding = {.call = {rows.data(), outputs.data(), static_cast<int>(count)},
                       .workspace = reinterpret_cast<char*>(workspace.data())};
    segment.constants = reinterpret_cast<const char*>(program.constants.bytes().data());
    segment.tables = reinterpret_cast<const char*>(plan.tables.bytes().data());
    RunLaunch(segment, shape);
  }
  return outputs;
}

}  // namespace inkling::engine::general
