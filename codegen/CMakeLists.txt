foreach(stage ir read prepare split hints mends unit link)
  add_subdirectory(${stage})
endforeach()
