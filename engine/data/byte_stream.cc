#include "engine/data/byte_stream.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>

namespace inkling {

void ByteStream::Closer::operator()(gzFile_s* file) const { gzclose_r(file); }

absl::StatusOr<ByteStream> ByteStream::Open(const std::filesystem::path& path) {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return SystemError("cannot open", errno);
  gzFile file = gzdopen(descriptor, "rb");
  if (file == nullptr) {
    close(descriptor);
    return ResourceExhausted("cannot open: out of memory");
  }
  gzbuffer(file, 1U << 17);
  return ByteStream(file);
}

absl::StatusOr<size_t> ByteStream::Read(std::span<uint8_t> buffer) {
  const size_t got = gzfread(buffer.data(), 1, buffer.size(), file_.get());
  if (got == buffer.size()) return got;

  const int system_error = errno;
  int error = Z_OK;
  gzerror(file_.get(), &error);
  switch (error) {
    case Z_OK:
      return got;
    case Z_ERRNO:
      return SystemError("cannot read", system_error);
    case Z_BUF_ERROR:
      return DataLoss("the file is cut short: its gzip data ends early");
    default:
      return DataLoss("the file is corrupt: its gzip data is damaged");
  }
}

}  // namespace inkling
