// The service below any transport, where ThreadSanitizer can follow it.
#include "server/service/service.h"

#include <spdlog/spdlog.h>

#include <future>

#include "engine/format/model_file.h"
#include "server/service/token.h"
#include "tests/server/series.h"
#include "tests/support/fake_device.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"
#include "tests/support/networks.h"

namespace inkling::server {
namespace {

using namespace std::chrono_literals;
using enum absl::StatusCode;
using Result = absl::StatusOr<Recognition>;

class ServiceTest : public testing::Test {
 protected:
  void Start() {
    spdlog::set_level(spdlog::level::warn);
    Save(1);
    service_.emplace(options_, devices_, metrics_);
    service_->WatchReadiness([this](bool ready) {
      ready_ = ready;
      ready_.notify_all();
    });
    service_->StartLoading();
    ready_.wait(false);
  }

  void Save(uint64_t version) {
    Must(engine::SaveModel(TinyModel(version), folder_ / "digits.safetensors"));
  }

  std::string_view Pixels(size_t count, size_t first = 0) const {
    return {reinterpret_cast<const char*>(&tiles_[first * kTileBytes]), count * kTileBytes};
  }

  std::future<Result> Ask(const TileRequest& request, size_t bytes = 0) {
    const auto promise = std::make_shared<std::promise<Result>>();
    service_->Recognize({.bytes = bytes}, request,
                        [promise](Result result) { promise->set_value(std::move(result)); });
    return promise->get_future();
  }

  // Starts a batch of one tile that stays in the engine until `Release`.
  std::future<Result> Hold() {
    holding_ = true;
    std::future<Result> held = Ask({Pixels(1)});
    held_.wait(false);
    return held;
  }

  void Release() {
    holding_ = false;
    holding_.notify_all();
  }

  std::vector<uint8_t> tiles_ = TestTiles(200);
  TempFolder folder_;
  ServiceOptions options_{.models = folder_.path(), .poll_interval = 1ms};
  std::atomic<bool> ready_ = false;
  std::atomic<bool> holding_ = false;
  std::atomic<bool> held_ = false;
  std::atomic<bool> failing_ = false;
  Metrics metrics_;
  FakeDevices devices_{2, {[this](size_t) {
                         held_ = holding_.load();
                         held_.notify_all();
                         holding_.wait(true);
                         return failing_ ? Internal("smoke") : absl::OkStatus();
                       }}};
  std::optional<Service> service_;
};

TEST_F(ServiceTest, NamesWhatIsWrongWithARequest) {
  Must(engine::SaveModel(RandomModel(TiedAutoencoder(), 1), folder_ / "coder.safetensors"));
  folder_.Write("torn.safetensors", "torn");
  Start();
  EXPECT_THAT(Ask({}).get(), FailsWith(kInvalidArgument, "no pixels"));
  EXPECT_THAT(Ask({Pixels(2).substr(1)}).get(), FailsWith(kInvalidArgument, "1567 bytes"));
  EXPECT_THAT(Ask({Pixels(1), "x"}).get(), FailsWith(kNotFound, "\"x\" (loaded: coder, digits)"));
  EXPECT_THAT(Ask({Pixels(1), "torn"}).get(), FailsWith(kNotFound, "refused: the file is cut"));
  EXPECT_THAT(Ask({Pixels(1), "coder"}).get(), FailsWith(kInvalidArgument, "does not classify"));
  EXPECT_THAT(Ask({Pixels(1), "", 2}).get(), FailsWith(kNotFound, "version 1 is"));
  EXPECT_THAT(Ask({Pixels(1), "digits", 1}).get(), IsOk());
}

TEST_F(ServiceTest, BoundsImagesAndBytesAndGivesBothBack) {
  options_.max_queue = {.images = 10, .bytes = 10'000};
  Start();
  EXPECT_THAT(Ask({Pixels(11)}).get(), FailsWith(kInvalidArgument, "11 images can never fit"));
  EXPECT_THAT(Ask({Pixels(1)}, 10'000).get(), FailsWith(kInvalidArgument, "bytes can never fit"));

  auto held = Hold();
  auto queued = Ask({Pixels(5)}, 6000);
  EXPECT_THAT(Ask({Pixels(5)}).get(), FailsWith(kResourceExhausted, "6 of 10 images"));
  EXPECT_THAT(Ask({Pixels(1)}, 6000).get(), FailsWith(kResourceExhausted, "of 10000 bytes"));
  Release();
  EXPECT_THAT(held.get(), IsOk());
  EXPECT_THAT(queued.get(), IsOk());
  EXPECT_EQ(Sum(metrics_, "inkling_bytes_in_flight"), 0);
  EXPECT_THAT(Ask({Pixels(10)}, 9000).get(), IsOk());
}

TEST_F(ServiceTest, UnderAutoAFaultFailsOneBatchAndTheQueueMovesToTheCpu) {
  Start();
  auto held = Hold();
  auto queued = Ask({Pixels(3)});
  failing_ = true;
  Release();
  EXPECT_THAT(held.get(), FailsWith(kUnavailable, "the fake engine failed: smoke"));
  EXPECT_THAT(queued.get(), IsOk());
  EXPECT_EQ(service_->ListModels().models.at(0).engine, "cpu");
  EXPECT_TRUE(ready_);
}

TEST_F(ServiceTest, UnderANamedEngineALastingFaultEndsLivenessUntilItPasses) {
  options_.engines.engine = "cuda";
  Start();
  auto held = Hold();
  auto queued = Ask({Pixels(3)});
  failing_ = true;
  Release();
  EXPECT_THAT(held.get(), FailsWith(kUnavailable, "smoke"));
  EXPECT_THAT(queued.get(), FailsWith(kUnavailable, "smoke"));
  EXPECT_FALSE(ready_);
  EXPECT_FALSE(service_->ListModels().models.at(0).serving);
  while (service_->live()) std::this_thread::sleep_for(1ms);

  failing_ = false;
  Save(1);  // Or the next try would come only after some seconds.
  ready_.wait(false);
  EXPECT_TRUE(service_->live());
  EXPECT_THAT(Ask({Pixels(3)}).get(), IsOk());
}

TEST_F(ServiceTest, ClosingAnswersWhatWasAcceptedAndRefusesTheRest) {
  options_.max_delay = 1h;
  Start();
  auto delayed = Ask({Pixels(1)});
  service_->Withdraw();
  EXPECT_FALSE(ready_);
  service_->Close();
  EXPECT_THAT(delayed.get(), IsOk());
  EXPECT_THAT(Ask({Pixels(1)}).get(), FailsWith(kUnavailable, "shutting down"));
}

TEST_F(ServiceTest, ThroughSwapsEachAnswerIsThatOfTheVersionItNames) {
  constexpr uint64_t kVersions = 25;
  std::vector<std::vector<float>> expected(kVersions + 1);
  for (uint64_t version = 1; version <= kVersions; ++version) {
    expected[version] = Must(
        Must(devices_.Compile(engine::kCpuChoice, TinyModel(version))).engine->Compute(tiles_));
  }
  options_.engines.max_batch = 16;
  Start();

  std::vector<std::jthread> clients;
  clients.reserve(4);
  for (size_t client = 0; client < 4; ++client) {
    clients.emplace_back([&, client] {
      for (uint64_t version = 0; version < kVersions;) {
        const size_t first = 40 * client;
        const Recognition got =
            Must(Ask({.pixels = Pixels(1 + 25 * client, first), .with_probabilities = true}).get());
        ASSERT_GE(got.model.version, std::exchange(version, got.model.version));
        const std::vector<float>& answers = got.answers.probabilities;
        ASSERT_EQ(answers.size(), (1 + 25 * client) * kDigitCount);
        ASSERT_TRUE(
            std::equal(answers.begin(), answers.end(), &expected[version][first * kDigitCount]));
      }
    });
  }
  for (uint64_t version = 2; version <= kVersions; ++version) {
    Save(version);
    while (service_->ListModels().models.at(0).id.version < version)
      std::this_thread::sleep_for(1ms);
  }
}

TEST_F(ServiceTest, AFaultOnOneOfAModelsRoutesMovesAllOfThem) {
  Start();
  failing_ = true;
  EXPECT_THAT(Ask({.pixels = Pixels(1), .with_verdicts = true}).get(),
              FailsWith(kUnavailable, "smoke"));
  EXPECT_THAT(Ask({Pixels(1)}).get(), IsOk());
  EXPECT_EQ(Must(Ask({.pixels = Pixels(3), .with_verdicts = true}).get()).answers.verdicts.size(),
            3);
}

TEST_F(ServiceTest, ItIsNotReadyBeforeAllTheFolderIsLoaded) {
  for (const char* name : {"a", "digits-accurate", "z"}) {
    Must(engine::SaveModel(TinyModel(1), folder_ / (std::string(name) + ".safetensors")));
  }
  Start();
  const Listing list = service_->ListModels();
  EXPECT_EQ(list.classifiers.size(), 4);
  EXPECT_EQ(list.picture_model, "digits-accurate");
}

TEST_F(ServiceTest, PicturesFromManyCallersGetTheirOwnReadingsThroughSwaps) {
  options_.picture_threads = 3;
  Start();
  const std::string good = "P5 28 28 255\n" + std::string(Pixels(1, 7));
  std::vector<std::future<absl::StatusOr<PictureAnswers>>> futures;
  for (size_t bad = 0; bad < 20; ++bad) {
    PictureRequest request{.pictures = {20, {good}}};
    request.pictures[bad].bytes = "no picture";
    const auto promise = std::make_shared<std::promise<absl::StatusOr<PictureAnswers>>>();
    futures.push_back(promise->get_future());
    service_->Read({}, request,
                   [promise](auto answers) { promise->set_value(std::move(answers)); });
    Save(2 + bad);
  }
  for (size_t bad = 0; bad < futures.size(); ++bad) {
    const PictureAnswers answers = Must(futures[bad].get());
    ASSERT_EQ(answers.results.size(), 20);
    const Reading& first = answers.results[bad == 0 ? 1 : 0].value().at(0);
    for (size_t i = 0; i < answers.results.size(); ++i) {
      ASSERT_EQ(answers.results[i].ok(), i != bad);
      EXPECT_TRUE(i == bad || answers.results[i]->at(0).confidence == first.confidence);
    }
  }
  EXPECT_EQ(Sum(metrics_, "inkling_queue_pictures"), 0);
  EXPECT_EQ(Sum(metrics_, "inkling_bytes_in_flight"), 0);
}

TEST(TokenGuardTest, TakesOnlyTheWholeToken) {
  const TokenGuard guard("s3cret");
  EXPECT_THAT(guard.Check("Bearer s3cret"), IsOk());
  EXPECT_THAT(guard.Check("bearer s3cret"), IsOk());
  for (const char* header : {"Bearer s3cre", "Bearer s3cret!", "Bearer S3cret", "Bearer "}) {
    EXPECT_THAT(guard.Check(header), FailsWith(kUnauthenticated, "wrong"));
  }
  for (const char* header : {"", "s3cret", "Basic s3cret"}) {
    EXPECT_THAT(guard.Check(header), FailsWith(kUnauthenticated, "needs the header"));
  }
}

}  // namespace
}  // namespace inkling::server
