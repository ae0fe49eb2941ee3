// inkling: reads digits and measures models, in this process or through a server.
#include <algorithm>
#include <array>

#include "clients/cli/commands.h"

int main(int argc, char** argv) {
  inkling::CommandLine line("inkling", "Reads handwritten digits.", R"(Examples:
  inkling read samples/digits-images.idx
  inkling eval mnist/ --server 127.0.0.1:8001
  inkling bench --batch 1,32,512
  inkling inspect digits)");
  const std::array commands = {AddRead(line),   AddEval(line),   AddBench(line),  AddInspect(line),
                               AddExport(line), AddModels(line), AddDevices(line)};
  return line.Run(argc, argv, [&] {
    return std::ranges::find_if(commands, [](const auto& c) { return c.line.WasChosen(); })->run();
  });
}
