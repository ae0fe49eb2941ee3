#include "clients/cli/recognizer.h"

#include "engine/base/text.h"
#include "engine/model/model_file.h"
#include "engine/runtime/shipped_models.h"
#include "program/engine_flags.h"

namespace inkling {

Flag RecognizerFlags::Declare(CommandLine& line) {
  line.Text("--model", model, "NAME|FILE",
            "A shipped model or a weight file; with --server, one of the server's models");
  const Flag local = line.Choice("--engine", engine, EngineNames(), "What runs it in this process");
  DeclareEngineSettings(line, settings);
  return server.Declare(line, "Ask this server instead").Excludes(local);
}

absl::StatusOr<LocalModel> OpenLocalModel(const RecognizerFlags& flags) {
  INKLING_ASSIGN_OR_RETURN(
      const std::filesystem::path path,
      FindModel(flags.model.empty() ? std::string(kDefaultTileModel) : flags.model));
  INKLING_ASSIGN_OR_RETURN(const Model model, LoadModel(path));
  INKLING_ASSIGN_OR_RETURN(EngineFactory::Made made,
                           EngineFactory(flags.settings).Make(flags.engine, model));
  return LocalModel{.id = {path.stem(), model.version, model.checksum},
                    .classifier = IsClassifier(model.first_network()),
                    .engine = std::move(made.engine)};
}

absl::StatusOr<Recognizer> OpenRecognizer(const RecognizerFlags& flags) {
  if (flags.remote()) {
    INKLING_ASSIGN_OR_RETURN(ClientOptions options, flags.server.ToClientOptions());
    return [client = Client(std::move(options)), name = flags.model](
               std::span<const uint8_t> tiles) { return client.Recognize(tiles, {.model = name}); };
  }
  INKLING_ASSIGN_OR_RETURN(const LocalModel model, OpenLocalModel(flags));
  if (!model.classifier) {
    return InvalidArgument("model {} does not classify 28x28 tiles", Quoted(model.id.name));
  }
  return [model](std::span<const uint8_t> tiles) -> absl::StatusOr<Recognition> {
    INKLING_ASSIGN_OR_RETURN(std::vector<float> probabilities, model.engine->Compute(tiles));
    INKLING_ASSIGN_OR_RETURN(Answers answers, AnswersFrom(std::move(probabilities)));
    return Recognition{model.id, std::move(answers)};
  };
}

}  // namespace inkling
