# Makes PkgConfig::grpc. gRPC's own CMake package needs every language's code generator, and Debian
# leaves some out. pkg_check_modules would ask pkg-config many times, and each answer takes
# seconds, since it walks all of Abseil. This asks once.
function(inkling_find_grpc)
  if(NOT INKLING_GRPC_FLAGS)
    # Like pkg_check_modules, it also looks below CMAKE_PREFIX_PATH.
    cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST prefixes)
    set(path "$ENV{PKG_CONFIG_PATH}")
    foreach(prefix IN LISTS CMAKE_PREFIX_PATH prefixes)
      foreach(folder lib/${CMAKE_LIBRARY_ARCHITECTURE} lib64 lib share)
        string(APPEND path ":${prefix}/${folder}/pkgconfig")
      endforeach()
    endforeach()
    execute_process(
      COMMAND ${CMAKE_COMMAND} -E env "PKG_CONFIG_PATH=${path}"
              ${PKG_CONFIG_EXECUTABLE} --cflags --libs grpc++
      OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE
      ERROR_VARIABLE complaint RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "gRPC was not found (Debian's libgrpc++-dev): ${complaint}")
    endif()
    set(INKLING_GRPC_FLAGS "${found}" CACHE STRING "What pkg-config --cflags --libs grpc++ prints")
  endif()

  add_library(PkgConfig::grpc INTERFACE IMPORTED)
  separate_arguments(flags UNIX_COMMAND "${INKLING_GRPC_FLAGS}")
  foreach(flag IN LISTS flags)
    if(flag MATCHES "^-I(.+)")
      target_include_directories(PkgConfig::grpc INTERFACE ${CMAKE_MATCH_1})
    elseif(flag MATCHES "^-L(.+)")
      target_link_directories(PkgConfig::grpc INTERFACE ${CMAKE_MATCH_1})
    elseif(flag MATCHES "^-l")
      target_link_libraries(PkgConfig::grpc INTERFACE ${flag})
    elseif(flag MATCHES "^-Wl,")
      target_link_options(PkgConfig::grpc INTERFACE ${flag})
    else()
      target_compile_options(PkgConfig::grpc INTERFACE ${flag})
    endif()
  endforeach()
endfunction()

if(NOT TARGET PkgConfig::grpc)
  inkling_find_grpc()
endif()
