find_package(CURL REQUIRED)
inkling_program(inkling-train FOLDER bin
  SOURCES flags.cc main.cc mnist.cc results.cc supervisor.cc
  LIBRARIES inkling::picture inkling::program inkling::report inkling::train CURL::libcurl
            OpenSSL::Crypto)
