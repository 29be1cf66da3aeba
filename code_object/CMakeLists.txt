target_sources(wavejit_internal PRIVATE
  bundle.cpp code_image.cpp code_object.cpp disassembly.cpp elf_file.cpp note.cpp offload_bundle.cpp
  report_json.cpp report_table.cpp runtime_view.cpp source_lines.cpp)
