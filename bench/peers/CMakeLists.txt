find_library(METIS_LIBRARY metis)
find_library(SCOTCH_LIBRARY scotch)
find_library(SCOTCH_ERROR_LIBRARY scotcherr)
find_path(SCOTCH_INCLUDE scotch.h PATH_SUFFIXES scotch)
if(NOT (METIS_LIBRARY AND SCOTCH_LIBRARY AND SCOTCH_ERROR_LIBRARY AND SCOTCH_INCLUDE))
  message(STATUS "No METIS or no Scotch: leaving out bench_with_peers")
  return()
endif()

add_executable(bench_with_peers advantages.cpp libraries.cpp main.cpp python_peers.cpp)
target_include_directories(bench_with_peers SYSTEM PRIVATE ${SCOTCH_INCLUDE})
target_link_libraries(bench_with_peers PRIVATE
  podfit_cli ${METIS_LIBRARY} ${SCOTCH_LIBRARY} ${SCOTCH_ERROR_LIBRARY})
target_compile_definitions(bench_with_peers PRIVATE
  PODFIT_PEER_SERVER="${CMAKE_CURRENT_SOURCE_DIR}/server.py")
