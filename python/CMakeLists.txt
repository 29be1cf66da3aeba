# build/python holds an importable package, made of links to the sources.
set(package "${PROJECT_BINARY_DIR}/python/wavejit")
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS wavejit/*.py wavejit/*.pyi wavejit/py.typed)
foreach(source IN LISTS sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()
