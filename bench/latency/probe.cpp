// A running process for the benchmark to time. It reads commands, a line each, and answers each
// with the milliseconds that it took. A command's words are separated by tabs:
//   plain|in-process|cached   batch|serial   hints|no-hints   passes|preoptimized   (ARCH FILE)...
#include <wavejit/wavejit.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

namespace {

std::string next_word(std::istream& words) {
  std::string word;
  std::getline(words, word, '\t');
  return word;
}

std::vector<wavejit::CompileRequest> read_requests(std::istream& words) {
  wavejit::CompileOptions options{.spills = wavejit::SpillPolicy::allow};
  if (next_word(words) == "no-hints") options.interleave = 0;
  options.preoptimized = next_word(words) == "preoptimized";
  std::vector<wavejit::CompileRequest> requests;
  while (!(options.arch = next_word(words)).empty()) {
    std::ostringstream ir;
    ir << std::ifstream(next_word(words), std::ios::binary).rdbuf();
    requests.push_back({ir.str(), options});
  }
  return requests;
}

double time_ms(const wavejit::Compiler& compiler, bool batch,
               std::vector<wavejit::CompileRequest> requests) {
  const auto start = std::chrono::steady_clock::now();
  if (batch) {
    for (const auto& future : compiler.compile_many(std::move(requests))) future.get();
  } else {
    for (const auto& [ir, options] : requests) compiler.compile(ir, options);
  }
  const auto end = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::milli>(end - start).count();
}

}  // namespace

int main() try {
  const std::map<std::string, wavejit::Compiler> compilers{
      {"plain", wavejit::Compiler({.cache = false})},
      {"in-process", wavejit::Compiler({.cache = false, .isolate = false})},
      {"cached", wavejit::Compiler({.cache_dir = std::filesystem::path()})}};
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    const wavejit::Compiler& compiler = compilers.at(next_word(words));
    const bool batch = next_word(words) == "batch";
    std::cout << time_ms(compiler, batch, read_requests(words)) << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
