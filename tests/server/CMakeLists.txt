inkling_test(server_test
  SOURCES batch_queue_test.cc batcher_test.cc folder_watcher_test.cc model_store_test.cc
          service_test.cc visible_status.cc work_pool_test.cc
  LIBRARIES inkling::service prometheus-cpp::core rapidcheck spdlog::spdlog)
