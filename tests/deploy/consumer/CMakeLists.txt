# Another project that uses Inkling: an installed one, or with -DINKLING_URL that of a repository.
cmake_minimum_required(VERSION 3.25)
project(Consumer LANGUAGES CXX)

if(INKLING_URL)
  include(FetchContent)
  FetchContent_Declare(Inkling GIT_REPOSITORY ${INKLING_URL} GIT_TAG ${INKLING_COMMIT})
  FetchContent_MakeAvailable(Inkling)
else()
  find_package(Inkling 0.1 REQUIRED)
endif()

add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE inkling::client inkling::runtime)
