# Static where possible, so that the library needs no hiredis at run time.
find_library(WAVEJIT_HIREDIS NAMES libhiredis.a hiredis REQUIRED)
find_path(WAVEJIT_HIREDIS_INCLUDE_DIR hiredis/hiredis.h REQUIRED)
target_link_libraries(wavejit_internal PUBLIC ${WAVEJIT_HIREDIS})
target_include_directories(wavejit_internal SYSTEM PRIVATE ${WAVEJIT_HIREDIS_INCLUDE_DIR})

target_sources(wavejit_internal PRIVATE
  cache.cpp cache_folder.cpp disk_layout.cpp disk_store.cpp file_lock.cpp fork_safety.cpp
  formats.cpp redis_client.cpp redis_connection.cpp remote_settings.cpp remote_store.cpp
  waits.cpp)
