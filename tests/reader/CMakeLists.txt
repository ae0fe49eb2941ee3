inkling_test(reader_test SOURCES forms_test.cc mask_test.cc reader_test.cc search_test.cc
             LIBRARIES inkling::internal::reader)
