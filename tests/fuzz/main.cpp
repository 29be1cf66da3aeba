// Every target in one libFuzzer program, since each link of LLVM takes seconds.
//
//   wavejit_fuzz --write-seeds=FOLDER          makes FOLDER/TARGET/ for each target
//   wavejit_fuzz --target=NAME [libFuzzer's flags] FOLDER-OR-FILE...
#include "support/files.h"
#include "tests/fuzz/targets.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>

namespace {

using wavejit::fuzz::all_targets;
using wavejit::fuzz::Target;

Target chosen;

void write_seeds(const std::filesystem::path& folder) {
  for (const Target& target : all_targets()) {
    std::filesystem::create_directories(folder / target.name);
    int count = 0;
    for (const std::string& seed : target.seeds())
      wavejit::write_file(folder / target.name / ("seed-" + std::to_string(++count)), seed);
  }
}

}  // namespace

// libFuzzer leaves flags with two dashes to us.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  for (const std::string_view word : std::span(*argv, *argc)) {
    const std::string_view value = word.substr(word.find('=') + 1);
    if (word.starts_with("--write-seeds=")) {
      write_seeds(value);
      std::exit(0);
    }
    for (const Target& target : all_targets())
      if (word.starts_with("--target=") && target.name == value) chosen = target;
  }
  if (chosen.parse != nullptr) return 0;
  std::string usage = "give --write-seeds=FOLDER, or --target= and one of:";
  for (const Target& target : all_targets()) usage.append(" ").append(target.name);
  static_cast<void>(std::fprintf(stderr, "%s\n", usage.c_str()));
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static_cast<void>(chosen.accepts({reinterpret_cast<const char*>(data), size}));
  return 0;
}
