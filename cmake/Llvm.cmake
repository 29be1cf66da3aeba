# Finds LLVM 22 and LLD, and defines wavejit_llvm: their headers and static archives.

# With this target there, LLVM's package defines none of its own, which would need all its programs.
if(NOT TARGET LLVMSupport)
  add_library(LLVMSupport INTERFACE IMPORTED)
endif()
find_package(LLVM 22.1 CONFIG QUIET HINTS /usr/lib/llvm-22 /usr/lib64/llvm22)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "wavejit needs LLVM 22 with its static libraries (Debian: llvm-22-dev; "
                      "scripts/setup installs all that the build needs). "
                      "If it is installed elsewhere, set LLVM_DIR.")
endif()
# To add a version: read each mend and accelerator against its source, then run the tests and the
# hunt. docs/mends.md has the steps.
set(checked_versions 22.1.8)
if(NOT LLVM_PACKAGE_VERSION IN_LIST checked_versions)
  message(FATAL_ERROR "wavejit corrects faults inside LLVM, and those mends were checked on LLVM "
                      "${checked_versions}. With ${LLVM_PACKAGE_VERSION} it could give wrong code. "
                      "Set LLVM_DIR to a checked version.")
endif()
if(NOT EXISTS "${LLVM_LIBRARY_DIR}/liblldELF.a")
  message(FATAL_ERROR "wavejit needs LLD's static libraries in ${LLVM_LIBRARY_DIR} "
                      "(Debian: liblld-22-dev).")
endif()

# The archives are linked by path. LLVM's imported targets would add the shared libLLVM, Z3, libxml2
# and Polly, none of which we call. The linker takes only the members that are used.
file(GLOB wavejit_llvm_archives "${LLVM_LIBRARY_DIR}/libLLVM*.a")
foreach(target IN LISTS LLVM_ALL_TARGETS LLVM_TARGETS_TO_BUILD)
  if(NOT target STREQUAL "AMDGPU" AND NOT target STREQUAL LLVM_NATIVE_ARCH)
    list(FILTER wavejit_llvm_archives EXCLUDE REGEX "/libLLVM${target}[A-Z][A-Za-z]*\\.a$")
  endif()
endforeach()
list(FILTER wavejit_llvm_archives EXCLUDE REGEX
     "/libLLVM(BOLT|Exegesis|TableGen|Fuzz|DWARFLinker|DebugInfoLogicalView|MCA|XRay|Testing)[^/]*$")

if(SKBUILD)  # a system need not have zstd
  find_library(WAVEJIT_ZSTD NAMES libzstd.a REQUIRED)
endif()
find_library(WAVEJIT_ZSTD NAMES zstd REQUIRED)
find_library(WAVEJIT_ZLIB NAMES z REQUIRED)
find_package(Threads REQUIRED)

add_library(wavejit_older_systems STATIC support/older_systems.cpp)
set_target_properties(wavejit_older_systems PROPERTIES
  CXX_STANDARD 20 POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

add_library(wavejit_llvm INTERFACE)
target_include_directories(wavejit_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
list(JOIN wavejit_llvm_archives "," wavejit_llvm_archives)
target_link_libraries(wavejit_llvm INTERFACE
  "$<LINK_GROUP:RESCAN,${LLVM_LIBRARY_DIR}/liblldELF.a,${LLVM_LIBRARY_DIR}/liblldCommon.a,${wavejit_llvm_archives}>"
  ${WAVEJIT_ZSTD} ${WAVEJIT_ZLIB} wavejit_older_systems Threads::Threads ${CMAKE_DL_LIBS})
