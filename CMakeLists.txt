cmake_minimum_required(VERSION 3.18)
project(lockstepd VERSION 0.1.0 LANGUAGES C DESCRIPTION "Authoritative UDP relay for lockstep games")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" LOCKSTEP_TOP_LEVEL)
option(LOCKSTEP_SERVER "Build lockstepd and lockstepctl, not only the client library" ${LOCKSTEP_TOP_LEVEL})
option(LOCKSTEP_TESTS "Build the tests and benchmarks" OFF)
option(LOCKSTEP_WERROR "Treat warnings as errors" OFF)
set(LOCKSTEP_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(proto)
add_subdirectory(src)

if(LOCKSTEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

include(cmake/Install.cmake)
