inkling_test(engine_test
  SOURCES base_test.cc cpu_test.cc engines_test.cc idx_test.cc model_file_test.cc
          reference_test.cc rule_test.cc
  LIBRARIES inkling::cpu inkling::reference ZLIB::ZLIB)
