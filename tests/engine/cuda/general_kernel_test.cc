// The general kernel against the reference, on the GPU and on a CPU that stands in for one.
#include <cmath>

#include "engine/backends/cuda/general/lower.h"
#include "engine/backends/reference/reference_graph.h"
#include "tests/engine/cuda/emulated_gpu.h"
#include "tests/engine/cuda/gpu_test.h"
#include "tests/engine/cuda/graph_maker.h"

namespace inkling::engine::general {
namespace {

constexpr GpuLimits kH100{132, 228 << 10};
constexpr int64_t kWorkspace = Gpu::kWorkspaceBytes;

Program ProgramOf(const TestGraph& test) {
  return Must(Lower(Must(CompileGraph(test.graph, test.tensors, test.width))));
}

TestGraph Classifier() {
  return GraphMaker({1, 16, 16}, ElementType::kUint8)
      .Convolve(24, Same(3))
      .Then({FunctionKind::kRelu})
      .Largest(2)
      .Convolve(80, Same(3))
      .Then({FunctionKind::kRelu})
      .Largest(4)
      .Dense(320, 520)
      .Then({FunctionKind::kSigmoid})
      .Dense(520, 27)
      .Then(op::Softmax{})
      .Finish();
}

// The parameter says whether it is the real GPU.
class GeneralKernelTest : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (GetParam() && !TestGpu()) GTEST_SKIP() << "there is no GPU";
  }

  // Each batch size has a schedule of its own, and all must give the same bits.
  // The emulator is slow, so its large batch is for the tests that ask for one.
  static testing::AssertionResult Agrees(const TestGraph& test, int large_batch = 7) {
    constexpr size_t kDistinct = 3;
    const std::vector<uint8_t> distinct = RandomRows(test, kDistinct, 1);
    const size_t row_bytes = distinct.size() / kDistinct;
    const auto rows = [&](size_t count) {
      std::vector<uint8_t> bytes(count * row_bytes);
      for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = distinct[i % distinct.size()];
      return bytes;
    };
    std::vector<std::vector<float>> batches;
    if (GetParam()) {
      const auto engine =
          Must(TestGpu()->CompileGraph(test.graph, test.tensors, Variant::kFastest, test.width));
      if (engine->traits().name != "cuda") return testing::AssertionFailure() << "cuBLAS ran it";
      for (const size_t count : {3, 1, 47, 700, 2047, 8191}) {
        batches.push_back(Must(engine->Compute(rows(count))));
      }
    } else {
      // With few multiprocessors, a few rows are a large batch. The last has little shared memory.
      const Program program = ProgramOf(test);
      for (const auto& [gpu, count] :
           {std::pair{kH100, 3}, {{1, kH100.shared_bytes}, large_batch}, {{2, 4096}, 5}}) {
        const Plan plan = MakePlan(program, gpu, {count + 1, count}, kWorkspace).value_or(Plan{});
        batches.push_back(Emulate(program, plan, rows(count)));
      }
    }

    const std::vector<float>& first = batches.front();
    const auto reference = Must(ReferenceGraph::Make(test.graph, test.tensors, test.width));
    for (size_t row = 0; row < kDistinct; ++row) {
      const auto expected =
          reference.Forward(std::span(distinct).subspan(row * row_bytes, row_bytes));
      double size = 1;
      for (const double x : expected) size = std::max(size, std::abs(x));
      for (size_t i = 0; i < expected.size(); ++i) {
        const float actual = first[row * expected.size() + i];
        if (std::abs(actual - expected[i]) < 5e-3 * size) continue;
        return testing::AssertionFailure() << "output " << i << " of row " << row << " is "
                                           << actual << ", not " << expected[i];
      }
    }
    for (const std::vector<float>& batch : batches) {
      for (size_t i = 0; i < batch.size(); ++i) {
        if (batch[i] == first[i % first.size()]) continue;
        return testing::AssertionFailure()
               << "number " << i << " of " << batch.size() << " differs";
      }
    }
    return testing::AssertionSuccess();
  }
};

TEST_P(GeneralKernelTest, RandomGraphs) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    EXPECT_TRUE(Agrees(RandomGraph(seed))) << "seed " << seed;
  }
}

TEST_P(GeneralKernelTest, AClassifierWithPoolsAndASplitLayer) { EXPECT_TRUE(Agrees(Classifier())); }

TEST_P(GeneralKernelTest, DenseLayersInLongAndShortTiles) {
  const TestGraph test = GraphMaker({776}, ElementType::kUint8)
                             .Dense(776, 400)
                             .Then({FunctionKind::kSigmoid})
                             .Dense(400, 200)
                             .Finish();
  constexpr int kRows = 4 * kLongTileRows - 3;  // The last group takes the usual tiles.
  const std::vector<Stage> stages =
      Schedule(ProgramOf(test), {1, kH100.shared_bytes}, {kRows + 1, kRows});
  EXPECT_THAT(stages, testing::Contains(testing::Field(
                          &Stage::tiles, testing::Contains(testing::Field(&Tile::is_long, true)))));
  EXPECT_TRUE(Agrees(test, kRows));
}

// On Hopper the large batches of these go to the dense kernel.
TEST_P(GeneralKernelTest, LargeDenseLayersOfBytesFloatsAndMaps) {
  const auto layers = [](GraphMaker maker, int64_t inputs) {
    return maker.Dense(inputs, 777)
        .Then({FunctionKind::kRelu})
        .Dense(777, 990)
        .Then({FunctionKind::kLeakyRelu, 0.1F})
        .Dense(990, 40)
        .Finish();
  };
  for (const TestGraph& test :
       {layers(GraphMaker({1000}, ElementType::kUint8), 1000), layers(GraphMaker({517}), 517),
        layers(GraphMaker({8, 4, 5}).Convolve(44, Same(3)), 880)}) {
    const std::vector<Stage> stages =
        Schedule(ProgramOf(test), {kH100.processors, kH100.shared_bytes, true}, {8192, 8192});
    EXPECT_THAT(stages, testing::Contains(testing::Field(
                            &Stage::shape, testing::Field(&LaunchShape::dense, true))));
    EXPECT_TRUE(Agrees(test));
  }
}

TEST_P(GeneralKernelTest, ALineOfAnyWidth) {
  for (const int width : {4, 37, 200}) EXPECT_TRUE(Agrees(LineGraph(width))) << width;
}

TEST_P(GeneralKernelTest, WideGroupedLayers) {
  EXPECT_TRUE(Agrees(GraphMaker({72, 5, 6})
                         .Convolve(72, Same(3), 72)
                         .Then({FunctionKind::kHardSwish, 0.2F, 0.5F})
                         .Convolve(132, Same(3), 3)
                         .Finish()));
}

TEST_P(GeneralKernelTest, SeparableLayersThatFoldIntoOne) {
  const TestGraph test = GraphMaker({1, 11, 10})
                             .Convolve(2, {{3, 2, 1, 1, 0}, {2}})
                             .Convolve(18, {})
                             .Then({FunctionKind::kRelu})
                             .Largest(2)
                             .Convolve(36, Same(3), 18)
                             .Convolve(5, {})
                             .Finish();
  EXPECT_TRUE(Agrees(test));
  const Program program = ProgramOf(test);
  EXPECT_EQ(std::ranges::count(program.operations, Opcode::kConvolve,
                               [](const Operation& op) { return op.instruction.opcode; }),
            2);
}

TEST_P(GeneralKernelTest, AWindowWithMoreColumnsThanBits) {
  EXPECT_TRUE(Agrees(GraphMaker({5, 3, 20}).Convolve(3, {{}, Same(17).x}).Finish()));
}

TEST_P(GeneralKernelTest, OnlyARisingActivationMovesBehindAPool) {
  for (const Function function : {Function{FunctionKind::kLeakyRelu, -2},
                                  {FunctionKind::kLeakyRelu, 0.1F},
                                  {FunctionKind::kScaledTanh, -1, 1},
                                  {FunctionKind::kSilu},
                                  {FunctionKind::kClip, -0.2F, 0.4F}}) {
    EXPECT_TRUE(Agrees(GraphMaker({2, 7, 9})
                           .Convolve(9, Same(3))
                           .Then(function)
                           .Largest(2)
                           .Dense(108, 4)
                           .Finish()));
  }
}

INSTANTIATE_TEST_SUITE_P(All, GeneralKernelTest, testing::Bool(),
                         [](const auto& real) { return real.param ? "gpu" : "emulated"; });

TEST(ScheduleTest, KeepsSmallLayersOnTheChip) {
  const Program program = ProgramOf(GraphMaker({1, 28, 28})
                                        .Convolve(8, Same(3))
                                        .Largest(2)
                                        .Convolve(8, Same(3))
                                        .Largest(2)
                                        .Dense(392, 10)
                                        .Finish());
  const Plan plan = MakePlan(program, kH100, {4096, 4096}, kWorkspace).value_or(Plan{});
  EXPECT_EQ(plan.launches.size(), 1);
  EXPECT_EQ(plan.workspace_bytes, 0);
}

TEST(ScheduleTest, SpreadsOneLargeRowOverTheGpu) {
  const Program program = ProgramOf(GraphMaker({64, 64, 64}).Convolve(64, Same(3)).Finish());
  const std::vector<Stage> stages = Schedule(program, kH100, {1, 1});
  EXPECT_THAT(stages, testing::Each(testing::Field(
                          &Stage::shape, testing::Field(&LaunchShape::parts, testing::Ge(32)))));
  EXPECT_FALSE(MakePlan(program, kH100, {1000, 1000}, kWorkspace).has_value());
}

TEST(LowerTest, RefusesWeightsThatDoNotSuitFloat16) {
  for (const float factor : {1e6F, 1e-6F}) {
    TestGraph test = GraphMaker({4}).Dense(4, 4).Finish();
    for (auto& [name, tensor] : test.tensors) {
      for (float& value : tensor.values) value *= factor;
    }
    EXPECT_THAT(Lower(Must(CompileGraph(test.graph, test.tensors))), FailsWith("float16"));
  }
}

using OverflowTest = GpuTest;

TEST_F(OverflowTest, AGraphWhoseValuesOverflowIsRefused) {
  TestGraph test = GraphMaker({8, 6, 6})
                       .Convolve(8, Same(3))
                       .Then({FunctionKind::kRelu})
                       .Convolve(8, Same(3), 2)
                       .Then({FunctionKind::kRelu})
                       .Convolve(8, Same(3))
                       .Finish();
  for (auto& [name, tensor] : test.tensors) {
    for (float& value : tensor.values) value *= 1e4F;
  }
  EXPECT_THAT(gpu_->CompileGraph(test.graph, test.tensors, Variant::kFastest, 0),
              FailsWith("not finite"));
}

TEST(DivisorTest, DividesUpToItsLimit) {
  for (const int divisor : {1, 2, 3, 7, 49, 784, 65'537, 1 << 22, (1 << 26) - 1}) {
    for (const int number :
         {0, divisor - 1, divisor, INT32_MAX / divisor * divisor - 1, INT32_MAX}) {
      EXPECT_EQ(Divisor::Of(divisor).Into(number), number / divisor);
    }
  }
}

}  // namespace
}  // namespace inkling::engine::general
