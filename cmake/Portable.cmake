# The toolchain file for what scripts/toolchain installs.

cmake_path(SET wavejit_deps NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../.deps")
set(wavejit_debian "${wavejit_deps}/debian/usr")

set(CMAKE_C_COMPILER "${wavejit_deps}/tools/bin/clang-22")
set(CMAKE_CXX_COMPILER "${wavejit_deps}/tools/bin/clang++-22")

# conda's own settings would link its newest libraries, and point each program at them.
set(wavejit_flags "--no-default-config -pthread")
string(APPEND wavejit_flags " \"--sysroot=${wavejit_deps}/tools/x86_64-conda-linux-gnu/sysroot\"")
string(APPEND wavejit_flags " \"-isystem${wavejit_debian}/include\"")
set(CMAKE_C_FLAGS_INIT "${wavejit_flags}")
set(CMAKE_CXX_FLAGS_INIT "${wavejit_flags}")
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
      "-fuse-ld=lld \"-L${wavejit_deps}/oldest-runtime/link\" -Wl,--exclude-libs,libstdc++.a")
endforeach()

# The packages that the build asks for are the unpacked ones.
set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH "${wavejit_deps}/debian")
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(LLVM_DIR "${wavejit_debian}/lib/llvm-22/lib/cmake/llvm" CACHE PATH "")
foreach(variable HIREDIS_INCLUDE_DIR BOOST_INCLUDE HIP_INCLUDE_DIR HSA_INCLUDE_DIR)
  set(WAVEJIT_${variable} "${wavejit_debian}/include" CACHE PATH "")
endforeach()
set(wavejit_archives "${wavejit_debian}/lib/x86_64-linux-gnu")
set(WAVEJIT_BOOST_CONTEXT "${wavejit_archives}/libboost_context.a" CACHE FILEPATH "")
set(WAVEJIT_HIREDIS "${wavejit_archives}/libhiredis.a" CACHE FILEPATH "")
set(WAVEJIT_ZLIB "${wavejit_archives}/libz.a" CACHE FILEPATH "")
set(WAVEJIT_ZSTD "${wavejit_archives}/libzstd.a" CACHE FILEPATH "")
set(WAVEJIT_PYTHON_HEADERS "${wavejit_deps}/tools/include/python3.11" CACHE PATH "")
set(WAVEJIT_NOTICES_DIR "${wavejit_debian}/share/doc" CACHE PATH "")
set(WAVEJIT_EXAMPLE_LLVM_CONFIG OFF CACHE FILEPATH "")
