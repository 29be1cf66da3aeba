# Installs a tree that can be moved: each part finds the others by a relative path.

include(CMakePackageConfigHelpers)

# The library looks for the worker and the device libraries relative to its own folder.
cmake_path(SET worker_dir NORMALIZE "${CMAKE_INSTALL_LIBDIR}/../libexec/wavejit")
cmake_path(SET data_dir NORMALIZE "${CMAKE_INSTALL_LIBDIR}/../share/wavejit")
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/wavejit")

function(wavejit_install_program target folder)
  cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" OUTPUT_VARIABLE full)
  file(RELATIVE_PATH to_library "${full}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${to_library}")
  install(TARGETS ${target} RUNTIME DESTINATION "${folder}")
endfunction()

if(SKBUILD)
  # A wheel has no symbolic links, and would hold a whole copy of the library for each.
  set_target_properties(wavejit PROPERTIES VERSION ${wavejit_abi_version})
  set(links NAMELINK_SKIP)
endif()
install(TARGETS wavejit EXPORT wavejit LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}" ${links})
install(DIRECTORY include/wavejit TYPE INCLUDE)
wavejit_install_program(wavejit_worker "${worker_dir}")
if(WAVEJIT_BUILD_TOOLS)
  wavejit_install_program(wavejit_cli "${CMAKE_INSTALL_BINDIR}")
endif()

install(EXPORT wavejit NAMESPACE wavejit:: FILE wavejitConfig.cmake DESTINATION "${package_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/wavejitConfigVersion.cmake"
  COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/wavejitConfigVersion.cmake" DESTINATION "${package_dir}")

# Device math must work on a machine with no ROCm. scripts/setup puts the libraries into .deps.
set(fetched "${PROJECT_SOURCE_DIR}/.deps/rocm-device-libs")
find_path(WAVEJIT_BUNDLED_DEVICE_LIBS ocml.bc NO_DEFAULT_PATH NO_CACHE
  HINTS ENV WAVEJIT_DEVICE_LIBS "${fetched}/lib" ENV ROCM_PATH
  PATHS /opt/rocm "$ENV{CONDA_PREFIX}/lib"
  PATH_SUFFIXES amdgcn/bitcode)
find_file(WAVEJIT_BUNDLED_DEVICE_LIBS_LICENSE NAMES LICENSE.TXT copyright NO_DEFAULT_PATH NO_CACHE
  HINTS "${WAVEJIT_BUNDLED_DEVICE_LIBS}" "${WAVEJIT_BUNDLED_DEVICE_LIBS}/../.."
        "${WAVEJIT_BUNDLED_DEVICE_LIBS}/../../.."
  PATHS /usr
  PATH_SUFFIXES share/doc/ROCm-Device-Libs share/doc/rocm-device-libs share/licenses/rocm-device-libs)
if(WAVEJIT_BUNDLED_DEVICE_LIBS AND WAVEJIT_BUNDLED_DEVICE_LIBS_LICENSE)
  file(GLOB libraries "${WAVEJIT_BUNDLED_DEVICE_LIBS}/oc[mk]l.bc"
       "${WAVEJIT_BUNDLED_DEVICE_LIBS}/opencl.bc"
       "${WAVEJIT_BUNDLED_DEVICE_LIBS}/oclc_isa_version_*.bc")
  file(COPY ${libraries} DESTINATION "${PROJECT_BINARY_DIR}/share/wavejit/device-libs")
  install(FILES ${libraries} DESTINATION "${data_dir}/device-libs")
  install(FILES "${WAVEJIT_BUNDLED_DEVICE_LIBS_LICENSE}" RENAME LICENSE
          DESTINATION "${data_dir}/device-libs")
elseif(SKBUILD)
  message(FATAL_ERROR "The wheel needs the ROCm device libraries and their licence. Run "
                      "scripts/setup, or set WAVEJIT_BUNDLED_DEVICE_LIBS and "
                      "WAVEJIT_BUNDLED_DEVICE_LIBS_LICENSE.")
endif()

# The notices of what is linked in, as Debian keeps them.
set(WAVEJIT_NOTICES_DIR /usr/share/doc CACHE PATH "Holds PACKAGE/copyright for each library")
install(FILES LICENSE DESTINATION "${data_dir}/licenses" RENAME wavejit)
foreach(package llvm-22-dev libspdlog-dev libfmt-dev libhiredis-dev libboost1.74-dev libcli11-dev
                libzstd-dev zlib1g-dev)
  if(EXISTS "${WAVEJIT_NOTICES_DIR}/${package}/copyright")
    file(REAL_PATH "${WAVEJIT_NOTICES_DIR}/${package}/copyright" notice)
    install(FILES "${notice}" DESTINATION "${data_dir}/licenses" RENAME ${package})
  endif()
endforeach()
