# A game in C++ alone, which takes only liblockstep-det: from an installation, or from the folder KIT_SOURCE.
cmake_minimum_required(VERSION 3.18)
project(kit_consumer LANGUAGES CXX)

set(libraries det_static)
if(KIT_SOURCE)
  add_subdirectory(${KIT_SOURCE} kit)
else()
  find_package(lockstep 0.1 REQUIRED COMPONENTS det)
  list(APPEND libraries det)
endif()

foreach(library ${libraries})
  add_executable(with_${library} main.cpp)
  set_target_properties(with_${library} PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF NO_SYSTEM_FROM_IMPORTED ON)
  target_compile_options(with_${library} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Werror)
  target_link_libraries(with_${library} PRIVATE lockstep::${library})
endforeach()
