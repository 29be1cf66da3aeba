# The library is built once, as the objects of wavejit_internal. The shared library wraps them and
# exports the public API; tests of inner parts link the objects themselves.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${WAVEJIT_WERROR}>:-Werror>)

# LLD links static LLVM in seconds, and the mends need its kind of --wrap.
if(NOT CMAKE_SHARED_LINKER_FLAGS MATCHES "-fuse-ld" AND NOT CMAKE_LINKER_TYPE
   AND EXISTS "${LLVM_TOOLS_BINARY_DIR}/ld.lld")
  foreach(kind EXE SHARED)
    string(APPEND CMAKE_${kind}_LINKER_FLAGS " -B${LLVM_TOOLS_BINARY_DIR} -fuse-ld=lld")
  endforeach()
endif()
if(NOT "${CMAKE_SHARED_LINKER_FLAGS} ${CMAKE_LINKER_TYPE}" MATCHES "-fuse-ld=[^ ]*lld| LLD$")
  message(FATAL_ERROR "wavejit must be linked with LLD. Other linkers do not redirect a call within "
                      "one of LLVM's object files, so some mends would be missing and the compiler "
                      "would give wrong code (docs/mends.md). Install LLD, or pass -fuse-ld=lld.")
endif()

find_package(spdlog CONFIG REQUIRED)

add_library(wavejit_internal OBJECT)
set_target_properties(wavejit_internal PROPERTIES
  C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(wavejit_internal PUBLIC
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
# spdlog and fmt are used as headers, so that the library needs neither at run time.
target_include_directories(wavejit_internal SYSTEM PUBLIC
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(wavejit_internal PUBLIC
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_COMPILE_DEFINITIONS>)
target_link_libraries(wavejit_internal PUBLIC wavejit_llvm)
target_link_options(wavejit_internal INTERFACE LINKER:--gc-sections LINKER:--as-needed
  LINKER:--build-id=sha1)  # part of every cache key
# Some of LLVM's inline functions would have no instruction at all. Each would share its address with
# the next function, whose entry LLD then drops from the unwinder's table: an exception would abort.
target_compile_options(wavejit_internal PRIVATE -fcf-protection=branch)
wavejit_precompile_header(library wavejit_internal -fPIC -fvisibility=hidden -fcf-protection=branch
  -fvisibility-inlines-hidden -DFMT_SHARED -isystem ${LLVM_INCLUDE_DIRS})

# Before 1.0, each minor release may change the layout of the public structs.
set(wavejit_abi_version ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
string(REGEX MATCH "-fsanitize" wavejit_is_sanitized "${CMAKE_CXX_FLAGS}")
add_library(wavejit SHARED)
add_library(wavejit::wavejit ALIAS wavejit)
target_link_libraries(wavejit PRIVATE wavejit_internal)
target_compile_features(wavejit INTERFACE cxx_std_20)
target_include_directories(wavejit INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(wavejit PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${wavejit_abi_version}
  LINK_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/exports.map")
target_link_options(wavejit PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map"
  LINKER:-Bsymbolic-functions
  $<$<NOT:$<BOOL:${wavejit_is_sanitized}>>:LINKER:--no-undefined>
  $<$<CONFIG:Release>:LINKER:--strip-debug>  # valgrind gives up on the DWARF in LLVM's archives
  LINKER:-z,nodelete)  # its threads may outlive a dlclose
add_custom_command(TARGET wavejit POST_BUILD VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=$<TARGET_FILE:wavejit>"
          "-DFUNCTIONS=$<TARGET_PROPERTY:wavejit,WAVEJIT_MENDED_FUNCTIONS>"
          -P "${CMAKE_CURRENT_LIST_DIR}/CheckMends.cmake")
