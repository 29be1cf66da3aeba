#include "tests/helpers.h"
#include "tests/jit/modules.h"

#include <algorithm>
#include <barrier>
#include <future>
#include <latch>
#include <mutex>
#include <thread>

namespace wavejit::test {
namespace {

using testing::ElementsAre;

/// Holds a compiler's one thread until `open`, so that a test decides what is queued by then.
class Gate {
  std::latch reached_{1};
  std::latch opened_{1};

public:
  Compiler compiler{{.jobs = 1,
                     .cache_dir = std::filesystem::path(),
                     .log = {.level = LogLevel::info, .sink = [this](auto, auto message) {
                               if (!message.starts_with("'gate'")) return;
                               reached_.count_down();
                               opened_.wait();
                             }}}};

  Gate() {
    static_cast<void>(compiler.compile_async(storing_kernel("gate", 0), gfx942));
    reached_.wait();
  }
  void open() { opened_.count_down(); }
};

TEST(CompileAsync, GivesTheBytesOfABlockingCompile) {
  const std::string ir = data_file("corpus/clang/reduce.gfx942.ll");
  const Compiler compiler({.cache = false});
  const CompileFuture future = compiler.compile_async(ir, gfx942);
  EXPECT_EQ(future.get().bytes(), compiler.compile(ir, gfx942).bytes());
  EXPECT_TRUE(future.ready());
  EXPECT_FALSE(CompileFuture(future).cancel());
}

TEST(CompileAsync, ACancelledCompileIsNeverDone) {
  Gate gate;
  const std::string ir = storing_kernel("unwanted", 1);
  CompileFuture future = gate.compiler.compile_async(ir, gfx942);
  EXPECT_FALSE(future.wait_for(std::chrono::milliseconds(1)));
  int calls = 0;
  future.on_ready([&] { ++calls; });
  EXPECT_TRUE(future.cancel());
  EXPECT_THROW(future.get(), CancelledError);
  EXPECT_EQ(calls, 1);
  const CompileFuture later = gate.compiler.compile_async(storing_kernel("a", 2), gfx942);
  gate.open();
  later.get();
  EXPECT_EQ(gate.compiler.compile(ir, gfx942).report()->cache, CacheStatus::miss);
}

TEST(CompileAsync, CancellingInMidCompileSparesTheRemainingUnits) {
  const std::string ir = data_file("corpus/clang/many_kernels.gfx942.bc");
  const TemporaryFolder cache;
  {
    const Compiler compiler({.jobs = 1, .cache_dir = cache.path()});
    CompileFuture future = compiler.compile_async(ir, gfx942);
    while (std::filesystem::is_empty(cache.path())) std::this_thread::yield();
    EXPECT_TRUE(future.cancel());
  }
  const std::filesystem::recursive_directory_iterator files(cache.path());
  EXPECT_LT(std::ranges::count_if(files, [](const auto& it) { return it.is_regular_file(); }), 32);
}

TEST(CompileAsync, OneCallersCancelLeavesTheOtherItsResult) {
  const Compiler compiler({.cache = false});
  const std::string ir = data_file("corpus/clang/linkage.gfx942.ll");
  auto futures = compiler.compile_many({{ir, gfx942}, {ir, gfx942}});
  futures[0].cancel();
  EXPECT_EQ(futures[1].get().kernels().size(), 7);
}

TEST(CompileAsync, ACallbackMayHoldTheLastCopyOfTheCompiler) {
  auto compiler = std::make_shared<Compiler>(CompilerOptions{.cache = false});
  const CompileFuture future = compiler->compile_async(storing_kernel("a", 1), gfx942);
  std::promise<void> dropped;
  future.on_ready([last = std::move(compiler), &dropped]() mutable {
    last.reset();
    dropped.set_value();
  });
  dropped.get_future().wait();
  EXPECT_EQ(future.get().kernels().size(), 1);
}

TEST(CompileMany, ReportsEachFailureOnItsOwn) {
  const auto futures = Compiler({.cache = false})
                           .compile_many({{storing_kernel("a", 1), gfx942},
                                          {"\n  nonsense", {.arch = "gfx942", .name = "b.ll"}},
                                          {storing_kernel("c", 1), {.arch = "gfx9999"}},
                                          {fatal_kernel("d"), gfx942},
                                          {storing_kernel("e", 1), gfx942}});
  EXPECT_EQ(futures[0].get().kernels()[0].name, "a");
  EXPECT_ERROR(futures[1].get(), ParseError, "b.ll:2:3: ");
  EXPECT_ERROR(futures[2].get(), OptionError, "gfx9999");
  EXPECT_ERROR(futures[3].get(), CompileError, "kernel 'd'");
  EXPECT_EQ(futures[4].get().kernels()[0].name, "e");
}

TEST(CompileMany, StartsTheLongestWorkFirst) {
  Gate gate;
  std::vector<CompileRequest> batch;
  for (const int stores : {2, 40, 1, 10}) {
    std::string body;
    for (int i = 0; i < stores; ++i) body += "store volatile i32 1, ptr addrspace(1) %out\n";
    batch.push_back({kernel_with("k", body), gfx942});
  }
  std::vector<std::size_t> order;
  std::latch done(4);
  const auto futures = gate.compiler.compile_many(batch);
  for (std::size_t i = 0; i < futures.size(); ++i) {
    futures[i].on_ready([&, i] {
      order.push_back(i);
      done.count_down();
    });
  }
  gate.open();
  done.wait();
  EXPECT_THAT(order, ElementsAre(1, 3, 0, 2));
}

TEST(Concurrency, CallersWhoAskAtOnceShareOneCompile) {
  const Compiler compiler({.cache_dir = std::filesystem::path()});
  const std::string ir = data_file("corpus/clang/linkage.gfx942.ll");
  constexpr int callers = 8;
  std::barrier start(callers);
  std::vector<std::future<CodeObject>> results;
  results.reserve(callers);
  for (int i = 0; i < callers; ++i) {
    results.push_back(std::async(std::launch::async, [&] {
      start.arrive_and_wait();
      return compiler.compile(ir, gfx942);
    }));
  }
  std::size_t compiled = 0;
  for (auto& result : results) compiled += result.get().report()->compiled_kernels.size();
  EXPECT_EQ(compiled, 7);
}

TEST(Concurrency, CompilesLinksAndFatalErrorsMixOnManyThreads) {
  const Compiler reference({.jobs = 1, .cache = false});
  std::vector<std::string> expected;
  constexpr int modules = 12;
  const auto module = [](int i) { return storing_kernel("a", i) + storing_kernel("b", -i); };
  expected.reserve(modules);
  for (int i = 0; i < modules; ++i)
    expected.emplace_back(reference.compile(module(i), gfx942).bytes());

  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      const Compiler compiler({.jobs = 2, .cache = false});
      for (int i = 0; i < modules; ++i) {
        EXPECT_EQ(compiler.compile(module(i), gfx942).bytes(), expected[i]);
        if (i != t) continue;
        EXPECT_THROW(compiler.compile(fatal_kernel("f"), gfx942), CompileError);
      }
    });
  }
}

}  // namespace
}  // namespace wavejit::test
