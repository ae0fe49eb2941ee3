// The strip kernel against the reference, on the GPU and on a CPU that stands in for one.
#include "engine/backends/cuda/loaded_network.h"
#include "engine/backends/reference/reference_graph.h"
#include "engine/format/model_file.h"
#include "engine/graph/line_network.h"
#include "engine/onnx/export.h"
#include "engine/onnx/import.h"
#include "tests/engine/cuda/emulated_strips.h"
#include "tests/engine/cuda/gpu_test.h"
#include "tests/engine/cuda/graph_maker.h"
#include "tests/support/files.h"

namespace inkling::engine::strips {
namespace {

constexpr Function kRelu{FunctionKind::kRelu};
constexpr WindowAxis kHalving{3, 2, 1, 1, 1};
constexpr WindowAxis kKeeping{3, 1, 1, 1, 1};

TestGraph Shipped(int width) {
  Model model = Must(LoadModel(SourceFile("models/numbers.safetensors")));
  return {model.graphs.begin()->second, std::move(model.tensors), width};
}

// Its answers are [column][output], as a line reader's are.
TestGraph Steps(GraphMaker& maker, int64_t outputs) {
  return maker.Convolve(outputs, {})
      .Then(op::Reshape{{outputs, kFreeSide}})
      .Then(op::Transpose{{1, 0}})
      .Finish();
}

GraphMaker FirstLayer(int64_t height, int64_t width, const Window& window = {kHalving, kHalving}) {
  GraphMaker maker({1, height, width}, ElementType::kUint8);
  maker.Convolve(12, window).Then(kRelu);
  return maker;
}

absl::StatusOr<Plan> PlanOf(const TestGraph& test) {
  return MakePlan(Must(CompileGraph(test.graph, test.tensors, test.width)));
}

// The parameter says whether it is the real GPU.
class StripKernelTest : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    if (!GetParam()) return;
    if (!TestGpu()) GTEST_SKIP() << "there is no GPU";
    if (!Must(LimitsOfGpu()).has_dense_kernel) GTEST_SKIP() << "the GPU has no wgmma";
  }

  static std::vector<std::vector<float>> Batches(const TestGraph& test,
                                                 std::span<const uint8_t> distinct) {
    const auto strips = [&](size_t count) {
      std::vector<uint8_t> bytes(count * distinct.size() / kDistinct);
      for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = distinct[i % distinct.size()];
      return bytes;
    };
    if (!GetParam()) {
      const Plan plan = Must(PlanOf(test));
      return {Emulate(plan, strips(3), /*blocks=*/2), Emulate(plan, strips(1), /*blocks=*/1)};
    }
    const auto engine =
        Must(TestGpu()->CompileGraph(test.graph, test.tensors, Variant::kFastest, test.width));
    EXPECT_THAT(engine->traits().detail, testing::HasSubstr("strip tensor-core kernel"));
    std::vector<std::vector<float>> batches;
    for (const size_t count : {3, 1, 47, 700, 2047}) {
      batches.push_back(Must(engine->Compute(strips(count))));
    }
    return batches;
  }

  // A strip must get the same bits wherever it lies in its batch, and so in a tile.
  static void ExpectTheReferencesAnswers(const TestGraph& test) {
    const std::vector<uint8_t> distinct = RandomRows(test, kDistinct, 1);
    const auto reference = Must(ReferenceGraph::Make(test.graph, test.tensors, test.width));
    std::vector<double> expected;
    for (size_t bytes = distinct.size() / kDistinct, at = 0; at < distinct.size(); at += bytes) {
      std::ranges::copy(reference.Forward(std::span(distinct).subspan(at, bytes)),
                        std::back_inserter(expected));
    }
    double size = 1;
    for (const double x : expected) size = std::max(size, std::abs(x));
    const std::vector<std::vector<float>> batches = Batches(test, distinct);
    for (size_t i = 0; i < expected.size(); ++i) {
      ASSERT_NEAR(batches[0].at(i), expected[i], 5e-3 * size) << i;
    }
    for (const std::vector<float>& batch : batches) {
      for (size_t i = 0; i < batch.size(); ++i) {
        ASSERT_EQ(batch[i], batches[0][i % expected.size()]) << i << " of " << batch.size();
      }
    }
  }

  static constexpr size_t kDistinct = 2;
};

TEST_P(StripKernelTest, TheShippedLineReader) {
  for (const int width : line::kWidths) {
    if (!GetParam() && width != 128) continue;  // The emulator is slow.
    SCOPED_TRACE(width);
    ExpectTheReferencesAnswers(Shipped(width));
  }
}

TEST_P(StripKernelTest, OddSizesAndUnevenPadding) {
  GraphMaker maker = FirstLayer(11, 360, {{4, 2, 1, 1, 2}, {4, 2, 1, 0, 2}});
  maker.Convolve(21, {kHalving, {2, 2}}).Then(kRelu);
  maker.Residual({kKeeping, {2, 1, 3, 3, 0}});
  maker.Convolve(100, {{3}, {2, 1, 1, 0, 1}}).Then(kRelu);
  maker.Residual({{}, {3, 1, 11, 11, 11}}).Then(kRelu);
  ExpectTheReferencesAnswers(Steps(maker, 7));
}

TEST_P(StripKernelTest, MapsThatReplaceTheirInputs) {
  GraphMaker maker = FirstLayer(24, 40);
  maker.Convolve(96, {{}, {}}).Then(kRelu).Residual({{}, kKeeping}).Then(kRelu);
  maker.Convolve(16, {{1, 12}, {}});
  const TestGraph test = Steps(maker, 16);
  EXPECT_TRUE(std::ranges::any_of(Must(PlanOf(test)).stages[0].rounds, &Round::overwrites));
  ExpectTheReferencesAnswers(test);
}

INSTANTIATE_TEST_SUITE_P(All, StripKernelTest, testing::Bool(),
                         [](const auto& real) { return real.param ? "gpu" : "emulated"; });

TEST(StripPlanTest, TakesEveryWidthOfTheShippedLineReader) {
  for (const int width : line::kWidths) EXPECT_TRUE(PlanOf(Shipped(width)).ok()) << width;
}

TEST(StripPlanTest, TakesTheShippedLineReaderAsAnOnnxFile) {
  const Model model = Must(LoadModel(SourceFile("models/numbers.safetensors")));
  ImportedGraph file = Must(ImportOnnx(ExportOnnx(model, OnnxInput::kUint8)));
  EXPECT_EQ(PlanOf({std::move(file.graph), std::move(file.tensors), 176}).status(),
            absl::OkStatus());
}

TEST(StripPlanTest, LeavesOtherNetworksToTheGeneralKernel) {
  const auto refuses = [](GraphMaker maker, int rows) {
    maker.Convolve(16, {{rows}, {}});
    return absl::IsUnimplemented(PlanOf(Steps(maker, 5)).status());
  };
  EXPECT_FALSE(refuses(FirstLayer(8, 64), 4));
  EXPECT_TRUE(refuses(FirstLayer(8, 64).Then({FunctionKind::kTanh}), 4));
  EXPECT_TRUE(refuses(FirstLayer(8, 64).Largest(2), 2));
  EXPECT_TRUE(refuses(FirstLayer(8, 64).Convolve(12, Same(3), /*groups=*/2), 4));
  EXPECT_TRUE(refuses(FirstLayer(8, 64).Convolve(12, {{}, {3}}), 4)) << "it loses columns";
  EXPECT_TRUE(refuses(FirstLayer(8, 64, {kHalving, {9, 2, 1, 4, 4}}), 4)) << "too many pixels";
  EXPECT_TRUE(refuses(FirstLayer(8, 64).Convolve(400, {}), 4)) << "a map is too large";
  EXPECT_TRUE(refuses(FirstLayer(24, 64).Convolve(96, {}).Residual(Same(3)), 12))
      << "a round would replace a row that the next one reads";
}

}  // namespace
}  // namespace inkling::engine::strips
