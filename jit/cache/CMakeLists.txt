target_sources(wavejit_internal PRIVATE
  cache.cpp cache_folder.cpp disk_layout.cpp disk_store.cpp file_lock.cpp fork_safety.cpp
  formats.cpp)
