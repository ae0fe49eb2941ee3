#include "server/run_server.h"

int main(int argc, char** argv) {
  return inkling::RunServer(
      argc, argv, [](int threads) { return std::make_unique<inkling::EngineFactory>(threads); });
}
