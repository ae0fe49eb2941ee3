#include "server/store/model_loader.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "engine/data/drawing.h"

namespace inkling {
namespace {

absl::Status Warm(const Engine& engine) {
  static const std::vector<uint8_t> digits = DrawDigits(kDigitCount, /*seed=*/1).tiles;
  std::vector<uint8_t> rows(kDigitCount * engine.traits().input_width);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = digits[i % digits.size()];
  INKLING_ASSIGN_OR_RETURN(const std::vector<float> outputs, engine.Compute(rows));
  if (!std::ranges::all_of(outputs, [](float value) { return std::isfinite(value); })) {
    return InvalidArgument("its weights overflow: the outputs for sample digits are not numbers");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const ServedModel>> ModelLoader::Load(
    const std::string& name, const Model& model, const std::function<void()>& on_fault) {
  const auto exception = options_.model_engines.find(name);
  const std::string& wanted =
      exception == options_.model_engines.end() ? options_.engine : exception->second;

  INKLING_ASSIGN_OR_RETURN(EngineFactory::Made first, factory_.Make(wanted, model));
  absl::Status warmed = Warm(*first.engine);
  EngineFactory::Made standby;
  if (wanted == kAutoEngine && first.engine->traits().name != kCpuEngine) {
    INKLING_ASSIGN_OR_RETURN(standby, factory_.Make(kCpuEngine, model));
    if (!warmed.ok())
      first = {.engine = std::move(standby.engine), .why = std::string(MessageOf(warmed))};
    warmed = Warm(standby.engine ? *standby.engine : *first.engine);
  }
  INKLING_RETURN_IF_ERROR(warmed);

  const EngineTraits& traits = first.engine->traits();
  spdlog::info("loaded model {}, version {}, checksum {}, on the {} engine ({}){}{}", name,
               model.version, model.checksum, traits.name, traits.detail,
               first.why.empty() ? "" : ", because ", first.why);

  auto served = std::make_shared<ServedModel>();
  served->id = {name, model.version, model.checksum};
  served->classifier = IsClassifier(model.first_network());
  if (standby.engine) served->standby = RouteTo(std::move(standby.engine), name, false, on_fault);
  served->first_choice =
      RouteTo(std::move(first.engine), name, served->standby != nullptr, on_fault);
  return served;
}

std::unique_ptr<Route> ModelLoader::RouteTo(SharedEngine engine, const std::string& name,
                                            bool has_standby,
                                            const std::function<void()>& on_fault) {
  const EngineTraits& traits = engine->traits();
  const auto on_broken = [=](const absl::Status& why) {
    spdlog::error("model {}: {}; it {}", name, MessageOf(why),
                  has_standby ? "carries on on the CPU"
                              : "cannot answer until its file is touched or the server restarts");
    on_fault();
  };
  return std::make_unique<Route>(
      Route::Parts{.engine = std::move(engine),
                   .max_batch = options_.max_batch.value_or(traits.best_batch),
                   .batcher = &batchers_.For(traits),
                   .metrics = metrics_.OfRoute(name, traits.name),
                   .on_broken = on_broken});
}

}  // namespace inkling
