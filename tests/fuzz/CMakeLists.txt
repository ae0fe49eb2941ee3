# One libFuzzer program for each parser of ours. scripts/fuzz runs them.
foreach(name idx model model_description text)
  inkling_program(fuzz-${name} FOLDER fuzz SOURCES ${name}_fuzzer.cc
    LIBRARIES inkling::data inkling::program inkling::runtime inkling::service
              nlohmann_json::nlohmann_json)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endforeach()
