# One module serves Python 3.10 and every later one, so the headers of any of them will do.
if(NOT WAVEJIT_PYTHON_HEADERS)
  find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
  set(WAVEJIT_PYTHON_HEADERS ${Python_INCLUDE_DIRS})
endif()
if(NOT WAVEJIT_PYTHON_HEADERS)
  set(severity WARNING)
  if(SKBUILD)
    set(severity FATAL_ERROR)
  endif()
  message(${severity} "The Python package needs Python's headers (Debian: python3-dev).")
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

file(GLOB binding CONFIGURE_DEPENDS src/*.cpp)
add_library(wavejit_python MODULE ${binding})
target_include_directories(wavejit_python SYSTEM PRIVATE ${WAVEJIT_PYTHON_HEADERS})
target_compile_definitions(wavejit_python PRIVATE Py_LIMITED_API=0x030A0000)
target_link_libraries(wavejit_python PRIVATE wavejit wavejit_support)
# With the newer kind of search path, the interpreter's own would not apply. conda's Python would
# then get the system's libstdc++ from us, which is too old for a PyTorch that is imported later.
target_link_options(wavejit_python PRIVATE LINKER:--disable-new-dtags)
set_target_properties(wavejit_python PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  PREFIX "" OUTPUT_NAME _core SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/lib")
if(SKBUILD)
  install(TARGETS wavejit_python LIBRARY DESTINATION . COMPONENT python)
  install(FILES _wavejit_command.py DESTINATION "${SKBUILD_PLATLIB_DIR}" COMPONENT python)
endif()
