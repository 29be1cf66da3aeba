// Many distinct compiles in one process, one in ten of them failing, with what the process holds
// printed as it goes.
// Usage: wavejit_soak default|diagnosed|fatal [COUNT]
//   default    in workers, with diagnosed errors, fatal errors in LLVM and crashes
//   diagnosed  in process, with errors that are diagnosed
//   fatal      in process, with fatal errors in LLVM, to show what each leaks
#include "tests/jit/modules.h"

#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <iostream>

namespace {

namespace fs = std::filesystem;
using wavejit::test::crashing_kernel;
using wavejit::test::fatal_kernel;
using wavejit::test::gfx942;
using wavejit::test::kernel_with;
using wavejit::test::storing_kernel;

std::string failing_module(std::string_view mode, int number) {
  const std::string name = "k" + std::to_string(number);
  std::vector<std::string> faults{
      kernel_with(name, "nonsense"),
      kernel_with(name, "%x = add i32 %x, 1"),
      kernel_with(name, "call void @absent()") + "declare void @absent()",
      kernel_with(name, "call void @llvm.amdgcn.buffer.wbinvl1()"),
      kernel_with(name, R"(call void asm sideeffect "v_twirl_b32", ""())"),
      kernel_with(name, "store volatile i8 1, ptr addrspace(3) @tile") +
          "@tile = addrspace(3) global [70000 x i8] poison"};
  if (mode == "fatal") faults.clear();
  if (mode != "diagnosed") faults.push_back(fatal_kernel(name));
  if (mode == "default") faults.push_back(crashing_kernel(name));
  return faults[number / 10 % faults.size()];
}

double resident_mib(const fs::path& process) {
  long mapped = 0;
  long resident = 0;
  std::ifstream(process / "statm") >> mapped >> resident;
  return static_cast<double>(resident * getpagesize()) / (1U << 20U);
}

void print_holdings(int compiles, int failures) {
  const auto count = [](const char* folder) {
    return std::distance(fs::directory_iterator(folder), {});
  };
  double workers_mib = 0;
  for (const auto& process : fs::directory_iterator("/proc")) {
    std::string skipped;
    pid_t parent = 0;
    std::ifstream(process.path() / "stat") >> skipped >> skipped >> skipped >> parent;
    if (parent == getpid()) workers_mib += resident_mib(process);
  }
  std::printf("| %d | %d | %.0f | %.0f | %td | %td |\n", compiles, failures,
              resident_mib("/proc/self"), workers_mib, count("/proc/self/task"),
              count("/proc/self/fd"));
  std::fflush(stdout);
}

void soak(std::string_view mode, int total, const fs::path& scratch) {
  // Bounds that the caches reach early, so that any growth after that is a leak.
  const wavejit::Compiler compiler(
      {.cache_dir = scratch / "cache",
       .cache_max_size = 8U << 20U,
       .memory_cache_max_size = 4U << 20U,
       .isolate = mode == "default" ? std::nullopt : std::optional(false),
       .dump_dir = scratch / "reproducers"});
  std::puts("| Compiles | Failed | MiB | Workers' MiB | Threads | Descriptors |");
  std::puts("|--:|--:|--:|--:|--:|--:|");
  constexpr int batch_size = 50;
  int failures = 0;
  for (int done = 0; done < total;) {
    std::vector<wavejit::CompileRequest> batch;
    for (; batch.size() < batch_size; ++done)
      batch.push_back(
          {done % 10 == 0 ? failing_module(mode, done) : storing_kernel("k", done), gfx942});
    for (const auto& future : compiler.compile_many(std::move(batch))) {
      try {
        future.get();
      } catch (const wavejit::Error&) {
        ++failures;
      }
    }
    if (failures != done / 10) throw std::runtime_error("the wrong number of compiles failed");
    if (done % (total / 10) < batch_size) print_holdings(done, failures);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  const int total = argc > 2 ? std::atoi(argv[2]) : 10'000;  // NOLINT(bugprone-unchecked-*)
  if ((mode != "diagnosed" && mode != "fatal" && mode != "default") || total < 10) {
    std::cerr << "usage: wavejit_soak default|diagnosed|fatal [COUNT]\n";
    return 2;
  }
  std::string scratch = fs::temp_directory_path() / "wavejit-soak-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) return 1;
  int status = 0;
  try {
    soak(mode, total, scratch);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    status = 1;
  }
  fs::remove_all(scratch);
  return status;
}
