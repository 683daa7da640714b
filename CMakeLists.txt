cmake_minimum_required(VERSION 3.22)
project(bline VERSION 0.1.0 LANGUAGES C)

option(BLINE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(BLINE_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(library gmp mpfr libisal liburing yaml-0.1 jansson jemalloc)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2
                    -Wno-missing-field-initializers)
if(BLINE_WERROR)
  add_compile_options(-Werror)
endif()
if(BLINE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

# A folder is a library of every C file below it, linked to the folders that it may call.
function(bline_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(bline_${name} STATIC ${sources})
  target_link_libraries(bline_${name} PUBLIC ${ARGN})
endfunction()

bline_folder(engine PkgConfig::gmp PkgConfig::mpfr PkgConfig::libisal PkgConfig::liburing Threads::Threads)
