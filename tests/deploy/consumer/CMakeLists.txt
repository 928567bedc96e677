# A game in C++ alone, which takes liblockstep from an installation, or from the sources in FETCH_FROM.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES CXX)

if(FETCH_FROM)
  include(FetchContent)
  FetchContent_Declare(lockstep SOURCE_DIR ${FETCH_FROM})
  FetchContent_MakeAvailable(lockstep)
else()
  find_package(lockstep 0.1 REQUIRED COMPONENTS static)
endif()

foreach(library lockstep static)
  add_executable(with_${library} main.cpp)
  set_target_properties(with_${library} PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF NO_SYSTEM_FROM_IMPORTED ON)
  target_compile_options(with_${library} PRIVATE -Wall -Wextra -Wpedantic -Werror)
  target_link_libraries(with_${library} PRIVATE lockstep::${library})
endforeach()
