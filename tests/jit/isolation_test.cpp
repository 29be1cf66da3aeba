#include "tests/helpers.h"
#include "tests/jit/modules.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>

namespace wavejit::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// The state letter and the parent of a process; `X` for one that has gone.
std::pair<char, pid_t> status_of(const std::string& process) {
  std::ifstream file("/proc/" + process + "/stat");
  std::string name;
  std::pair<char, pid_t> status{'X', 0};
  file >> name >> name >> status.first >> status.second;
  return name == "(wavejit-worker)" ? status : std::pair('X', 0);
}

std::vector<pid_t> workers_of(pid_t parent) {
  std::vector<pid_t> workers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (std::isdigit(name[0]) != 0 && status_of(name).second == parent)
      workers.push_back(std::stoi(name));
  }
  return workers;
}

template <class Condition>
bool eventually(const Condition& condition) {
  for (int tries = 0; tries < 3000 && !condition(); ++tries) std::this_thread::sleep_for(10ms);
  return condition();
}

bool has_ended(pid_t worker) {
  const char state = status_of(std::to_string(worker)).first;
  return state == 'X' || state == 'Z';
}

/// A dying worker looks alive until its last thread closes the socket. The pool still reaps it.
void kill_and_wait(pid_t worker) {
  kill(worker, SIGKILL);
  siginfo_t end{};
  waitid(P_PID, worker, &end, WEXITED | WNOWAIT);
}

class Isolation : public testing::Test {
protected:
  [[nodiscard]] Compiler make(CompilerOptions options = {}) const {
    options.cache = false;
    options.dump_dir = folder.path();
    return Compiler(options);
  }

  /// Compiles `ir` amid healthy work, which must be unharmed, and returns its error.
  static WorkerError failure_amid_other_work(const Compiler& compiler, const std::string& ir) {
    const std::string healthy = data_file("corpus/clang/linkage.gfx942.ll");
    const auto futures = compiler.compile_many({{healthy, gfx942}, {ir, gfx942}});
    const CodeObject expected =
        Compiler({.cache = false, .isolate = false}).compile(healthy, gfx942);
    EXPECT_EQ(futures[0].get().bytes(), expected.bytes());
    try {
      futures[1].get();
    } catch (const WorkerError& error) {
      EXPECT_EQ(compiler.compile(healthy, gfx942).bytes(), expected.bytes());
      EXPECT_EQ(read_bytes(error.reproducer() / "input.ll"), ir);
      return error;
    }
    throw std::logic_error("it compiled");
  }

  TemporaryFolder folder;
};

TEST_F(Isolation, ACrashCostsOneErrorAndLeavesAReproducer) {
  const WorkerError error =
      failure_amid_other_work(make(), storing_kernel("healthy", 1) + crashing_kernel("sick"));
  EXPECT_EQ(error.kernel(), "sick");
  EXPECT_THAT(error.what(), HasSubstr(error.reproducer().string()));
  EXPECT_THAT(read_bytes(error.reproducer() / "reproduce.sh"), HasSubstr("--arch 'gfx942'"));
}

TEST_F(Isolation, AHangEndsAtTheTimeout) {
  EXPECT_THAT(failure_amid_other_work(make({.timeout = 3s}), endless_kernel("sick")).what(),
              HasSubstr("timed out after 3 s"));
}

TEST_F(Isolation, ACompileEndsAtTheMemoryLimit) {
  EXPECT_THAT(
      failure_amid_other_work(make({.memory_limit = 400U << 20U}), endless_kernel("sick")).what(),
      HasSubstr("memory limit of 400 MiB"));
}

TEST_F(Isolation, WorkersKilledInMidCompileNeverGiveAWrongResult) {
  const std::string ir = data_file("corpus/clang/linkage.gfx942.ll");
  const CodeObject expected = Compiler({.cache = false, .isolate = false}).compile(ir, gfx942);
  const Compiler compiler = make();
  int kills = 0;
  for (int round = 0; round < 20; ++round) {
    const CompileFuture future = compiler.compile_async(ir, gfx942);
    std::this_thread::sleep_for(round * 3ms);
    for (const pid_t worker : workers_of(getpid())) {
      kill_and_wait(worker);
      ++kills;
    }
    try {
      EXPECT_EQ(future.get().bytes(), expected.bytes());
    } catch (const WorkerError& error) {
      EXPECT_THAT(error.what(), HasSubstr("was killed"));
    }
  }
  EXPECT_GT(kills, 0);
  EXPECT_EQ(compiler.compile(ir, gfx942).bytes(), expected.bytes());
}

TEST_F(Isolation, WorkersAreReusedAndEndWithTheirCompiler) {
  {
    const Compiler compiler = make({.jobs = 1});
    compiler.compile(storing_kernel("a", 1), gfx942);
    const auto first = workers_of(getpid());
    ASSERT_EQ(first.size(), 1);
    compiler.compile(storing_kernel("a", 2), gfx942);
    EXPECT_EQ(workers_of(getpid()), first);

    kill_and_wait(first[0]);
    ASSERT_TRUE(eventually([&] { return has_ended(first[0]); }));
    EXPECT_NO_THROW(compiler.compile(storing_kernel("a", 3), gfx942));
  }
  EXPECT_THAT(workers_of(getpid()), testing::IsEmpty());
}

TEST_F(Isolation, ABusyWorkerEndsWithItsParent) {
  const pid_t parent = fork();
  if (parent == 0) {
    make().compile(endless_kernel("a"), gfx942);
    _exit(1);
  }
  std::vector<pid_t> workers;
  EXPECT_TRUE(eventually([&] { return !(workers = workers_of(parent)).empty(); }));
  std::this_thread::sleep_for(100ms);
  kill(parent, SIGKILL);
  waitpid(parent, nullptr, 0);
  for (const pid_t worker : workers) EXPECT_TRUE(eventually([&] { return has_ended(worker); }));
}

}  // namespace
}  // namespace wavejit::test
