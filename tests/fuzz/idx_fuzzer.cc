// IDX files, plain or gzipped: a reader gives what the header promised, or an error.
#include <sys/mman.h>
#include <unistd.h>

#include "engine/base/tile.h"
#include "engine/data/idx.h"
#include "tests/fuzz/require.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using inkling::IdxContent;
  using inkling::Require;
  static const int file = memfd_create("input", 0);
  Require(ftruncate(file, 0) == 0 && std::cmp_equal(pwrite(file, data, size, 0), size));

  for (const IdxContent content : {IdxContent::kTiles, IdxContent::kLabels}) {
    auto reader = inkling::IdxReader::Open(fmt::format("/proc/self/fd/{}", file), content);
    if (!reader.ok()) continue;
    size_t bytes = 0;
    auto part = reader->Read(7);
    for (; part.ok() && !part->empty(); part = reader->Read(7)) bytes += part->size();
    const size_t entry = content == IdxContent::kTiles ? inkling::kTileBytes : 1;
    Require(!part.ok() || bytes == reader->count() * entry);
  }
  return 0;
}
