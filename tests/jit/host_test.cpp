// What a compile must leave alone in the process that embeds it.
#include "tests/helpers.h"
#include "tests/jit/modules.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <thread>

namespace wavejit::test {
namespace {

std::vector<std::string> process_state() {
  std::vector<std::string> state{std::filesystem::current_path()};
  for (char** variable = environ; *variable != nullptr; ++variable) state.emplace_back(*variable);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int signal = 1; signal < SIGRTMIN; ++signal) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    state.push_back(std::to_string(reinterpret_cast<std::uintptr_t>(action.sa_handler)) +
                    (sigismember(&blocked, signal) != 0 ? " blocked" : ""));
  }
  for (const char* stream : {"/proc/self/fd/0", "/proc/self/fd/1", "/proc/self/fd/2"})
    state.push_back(std::filesystem::read_symlink(stream));
  return state;
}

template <class Expected>
Expected error_of(const Compiler& compiler, const std::string& ir) {
  try {
    compiler.compile(ir, gfx942);
  } catch (const Expected& error) {
    return error;
  }
  throw std::logic_error("it compiled");
}

class Host : public testing::TestWithParam<bool> {
protected:
  const Compiler compiler{{.cache = false, .isolate = GetParam()}};
};
INSTANTIATE_TEST_SUITE_P(Isolated, Host, testing::Bool());

TEST_P(Host, KeepsItsStateAndHearsNothingWhateverTheInput) {
  const auto before = process_state();
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  int failures = 0;
  std::vector<std::string> inputs{
      fatal_kernel("a"), kernel_with("a", R"(call void asm sideeffect ".print \22hi\22", ""())")};
  for (const auto& file : std::filesystem::directory_iterator(data_path("bad")))
    inputs.push_back(read_bytes(file));
  for (const std::string& ir : inputs) {
    try {
      compiler.compile(ir, gfx942);
    } catch (const Error&) {
      ++failures;
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout(), "");
  EXPECT_GT(failures, 25);
  EXPECT_EQ(process_state(), before);
  EXPECT_EQ(compiler.compile(storing_kernel("a", 1), gfx942).kernels().size(), 1);
}

TEST_P(Host, GetsTypedErrorsThatNameTheKernel) {
  const std::string healthy = storing_kernel("healthy", 1);
  const auto parse = error_of<ParseError>(compiler, data_file("bad/missing_comma.ll"));
  EXPECT_EQ(std::pair(parse.line(), parse.column()), std::pair(5U, 15U));
  EXPECT_EQ(error_of<ParseError>(compiler, data_file("bad/use_before_definition.ll")).kernel(),
            "work");
  EXPECT_EQ(error_of<LinkError>(compiler, healthy + kernel_with("sick", "call void @absent()") +
                                              "declare void @absent()")
                .kernel(),
            "sick");
  EXPECT_EQ(error_of<CompileError>(compiler, healthy + fatal_kernel("sick")).kernel(), "sick");
  EXPECT_EQ(error_of<CompileError>(compiler, data_file("bad/tile_too_big.ll")).kernel(), "work");
  EXPECT_EQ(error_of<LimitError>(compiler, data_file("bad/many_elements.ll")).kernel(), "work");
}

TEST_P(Host, ItsForkedChildCanCompile) {
  const std::string ir = storing_kernel("a", 1) + storing_kernel("b", 2);
  const CodeObject expected = compiler.compile(ir, gfx942);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) compiler.compile(ir, gfx942);
  });
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      _exit(compiler.compile(ir, gfx942).bytes() == expected.bytes() ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_EQ(status, 0);
  }
}

TEST(HostRounding, DoesNotReachConstantFolding) {
  const std::string ir = kernel_with("a", "%x = call float @llvm.exp.f32(float 1.25)\n"
                                          "store float %x, ptr addrspace(1) %out");
  const CodeObject expected = Compiler({.cache = false}).compile(ir, gfx942);
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    EXPECT_EQ(Compiler({.cache = false, .isolate = false}).compile(ir, gfx942).bytes(),
              expected.bytes());
  }
}

TEST(HostEnvironment, AnUnusableValueIsAnErrorThatNamesTheVariable) {
  const TemporaryFolder folder;
  write_bytes(folder / "file", "");
  const ScopedVariable dumps("WAVEJIT_DUMP", "gcn");
  for (const auto& [name, value] :
       std::vector<std::pair<std::string, std::string>>{{"WAVEJIT_JOBS", "0"},
                                                        {"WAVEJIT_INTERLEAVE", "17"},
                                                        {"WAVEJIT_DUMP", "gcn,asm"},
                                                        {"WAVEJIT_DUMP_DIR", folder / "file/dumps"},
                                                        {"WAVEJIT_DEVICE_LIBS", folder / "absent"},
                                                        {"WAVEJIT_OVERRIDE_DIR", folder / "absent"},
                                                        {"WAVEJIT_TRACE", folder.path()},
                                                        {"WAVEJIT_STOCK_LLVM", "maybe"},
                                                        {"WAVEJIT_LOG", "loud"}}) {
    const ScopedVariable variable(name, value);
    EXPECT_ERROR(Compiler(), OptionError, name);
  }
  const ScopedVariable jobs("WAVEJIT_JOBS", "many");
  EXPECT_NO_THROW(Compiler({.jobs = 1}));
}

TEST(HostEnvironment, ASwitchIsOffInEverySpellingOfOff) {
  const auto key_with = [](const char* value) {
    const ScopedVariable variable("WAVEJIT_STOCK_LLVM", value);
    return Compiler().compile(storing_kernel("a", 1), gfx942).report()->key;
  };
  for (const char* off : {"0", "false", "False", "off", "no"})
    EXPECT_EQ(key_with(off), key_with(""));
  EXPECT_NE(key_with("on"), key_with(""));
}

}  // namespace
}  // namespace wavejit::test
