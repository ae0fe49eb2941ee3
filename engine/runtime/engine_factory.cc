#include "engine/runtime/engine_factory.h"

#include "engine/base/text.h"
#include "engine/cpu/cpu_engine.h"
#include "engine/reference/reference_engine.h"

#ifdef INKLING_HAVE_CUDA
#include "engine/cuda/cublas_engine.h"
#include "engine/cuda/fused_engine.h"
#endif

namespace inkling {
namespace {

bool IsGpuEngine(std::string_view engine) { return engine == "cuda" || engine == "cublas"; }

}  // namespace

const std::vector<std::string>& EngineNames() {
  static const std::vector<std::string> names = {"auto", "cuda", "cublas", "cpu", "reference"};
  return names;
}

absl::Status EngineFactory::Check(std::string_view engine) {
  const std::string context = fmt::format("the {} engine cannot start", engine);
  if (engine == "reference") return absl::OkStatus();
  if (engine == kAutoEngine || engine == kCpuEngine) {
    return WithContext(context, ChooseKernels().status());
  }
  if (!IsGpuEngine(engine)) return InvalidArgument("there is no engine {}", Quoted(engine));
  INKLING_ASSIGN_OR_RETURN(const std::shared_ptr<Gpu> gpu, WithContext(context, OpenGpu()));
#ifdef INKLING_HAVE_CUDA
  if (engine == "cublas") return WithContext(context, gpu->PrepareCublas());
#endif
  return absl::OkStatus();
}

absl::StatusOr<EngineFactory::Made> EngineFactory::Make(std::string_view engine,
                                                        const Model& model) {
  Made made;
  if (engine == kAutoEngine) {
    absl::StatusOr<std::unique_ptr<Engine>> on_gpu = MakeNamed("cuda", model);
    if (on_gpu.ok()) return Made{*std::move(on_gpu), "a GPU is present"};
    made.why = MessageOf(on_gpu.status());
    engine = kCpuEngine;
  }
  INKLING_RETURN_IF_ERROR(Check(engine));
  INKLING_ASSIGN_OR_RETURN(made.engine, MakeNamed(engine, model));
  return made;
}

absl::StatusOr<std::unique_ptr<Engine>> EngineFactory::MakeNamed(std::string_view engine,
                                                                 const Model& model) {
  const Network& network = model.answering_network();
  if (IsGpuEngine(engine)) {
    INKLING_ASSIGN_OR_RETURN(const std::shared_ptr<Gpu> gpu, OpenGpu());
#ifdef INKLING_HAVE_CUDA
    return (engine == "cuda" ? MakeCudaEngine : MakeCublasEngine)(network, model.tensors, gpu);
#endif
  }
  if (engine == "reference") return MakeReferenceEngine(network, model.tensors, OpenPool());
  INKLING_ASSIGN_OR_RETURN(const Kernels* kernels, ChooseKernels());
  return MakeCpuEngine(network, model.tensors, *kernels, OpenPool());
}

absl::StatusOr<std::shared_ptr<Gpu>> EngineFactory::OpenGpu() {
  const std::lock_guard lock(mutex_);
#ifdef INKLING_HAVE_CUDA
  if (!gpu_) gpu_ = Gpu::Open();
#else
  gpu_ = Unavailable("this build was made without the CUDA toolkit");
#endif
  return *gpu_;
}

std::shared_ptr<ThreadPool> EngineFactory::OpenPool() {
  const std::lock_guard lock(mutex_);
  if (!pool_) pool_ = std::make_shared<ThreadPool>(threads_);
  return pool_;
}

}  // namespace inkling
