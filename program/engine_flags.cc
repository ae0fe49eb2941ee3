#include "program/engine_flags.h"

#include "engine/base/cpu_limit.h"

namespace inkling {

void DeclareEngineSettings(CommandLine& line, EngineSettings& settings) {
  settings.threads = UsableCpus();
  line.Number("--threads", settings.threads, 1, kMaxThreads, "The CPUs to use");
}

}  // namespace inkling
