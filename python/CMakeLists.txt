find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(pybind11 2.10 CONFIG QUIET)
endif()
if(NOT pybind11_FOUND)
  set(severity WARNING)
  if(SKBUILD)
    set(severity FATAL_ERROR)
  endif()
  message(${severity} "The Python package needs Python's headers and pybind11 "
                      "(Debian: python3-dev pybind11-dev).")
  return()
endif()

# build/python holds an importable package, made of links to the sources.
set(package "${PROJECT_BINARY_DIR}/python/wavejit")
set(folder "${CMAKE_CURRENT_SOURCE_DIR}/wavejit")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${folder}"
  wavejit/*.py wavejit/*.pyi wavejit/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH parent)
  file(MAKE_DIRECTORY "${package}/${parent}")
  file(CREATE_LINK "${folder}/${source}" "${package}/${source}" SYMBOLIC)
endforeach()

pybind11_add_module(wavejit_python MODULE NO_EXTRAS
  src/array.cpp src/compiler.cpp src/device.cpp src/interrupt.cpp src/launcher.cpp
  src/module.cpp src/options.cpp)
target_link_libraries(wavejit_python PRIVATE wavejit wavejit_support)
# With the newer kind of search path, the interpreter's own would not apply. conda's Python would
# then get the system's libstdc++ from us, which is too old for a PyTorch that is imported later.
target_link_options(wavejit_python PRIVATE LINKER:--disable-new-dtags)
set_target_properties(wavejit_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/lib")
if(SKBUILD)
  install(TARGETS wavejit_python LIBRARY DESTINATION .)
  install(FILES _wavejit_command.py DESTINATION "${SKBUILD_PLATLIB_DIR}")
endif()
