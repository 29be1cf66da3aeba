// Times clang's saxpy kernel on the CPU device beside the same loop compiled for the host at -O3,
// on the same number of threads.
#include <wavejit/wavejit.h>

#include <algorithm>
#include <barrier>
#include <chrono>
#include <cstdio>
#include <functional>
#include <thread>
#include <vector>

namespace {

constexpr int block = 256;
constexpr int rounds = 41;

[[gnu::noinline]] void saxpy(float* y, const float* x, float a, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) y[i] = a * x[i] + y[i];
}

/// Threads that wait between runs, as the device's do.
class Team {
public:
  Team(unsigned size, std::function<void(unsigned)> work) : work_(std::move(work)), gate_(size) {
    for (unsigned member = 1; member < size; ++member) {
      threads_.emplace_back([this, member] {
        for (gate_.arrive_and_wait(); !stopping_; gate_.arrive_and_wait()) {
          work_(member);
          gate_.arrive_and_wait();
        }
      });
    }
  }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() {
    stopping_ = true;
    gate_.arrive_and_wait();
  }

  void run() {
    gate_.arrive_and_wait();
    work_(0);
    gate_.arrive_and_wait();
  }

private:
  std::function<void(unsigned)> work_;
  std::barrier<> gate_;
  bool stopping_ = false;
  std::vector<std::jthread> threads_;
};

double microseconds(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// Returns whether the two gave the same results.
bool compare(const wavejit::Kernel& kernel, unsigned threads, std::size_t count) {
  std::vector<float> x(count);
  for (std::size_t i = 0; i < count; ++i) x[i] = static_cast<float>(i % 1000);
  std::vector<float> ours(count);
  std::vector<float> theirs(count);
  Team team(threads, [&](unsigned member) {
    const std::size_t first = count * member / threads;
    saxpy(&theirs[first], &x[first], 2, count * (member + 1) / threads - first);
  });
  std::vector<double> our_times;
  std::vector<double> their_times;
  for (int round = 0; round < rounds; ++round) {
    our_times.push_back(microseconds([&] {
      kernel.launch({.grid = {count / block}, .block = {block}}, ours, x, 2.0F,
                    static_cast<int>(count));
    }));
    their_times.push_back(microseconds([&] { team.run(); }));
  }
  std::printf("%10zu %14.0f %10.0f %8.2f\n", count, median(our_times), median(their_times),
              median(our_times) / median(their_times));
  return ours == theirs;
}

}  // namespace

int main() try {
  const wavejit::Jit jit({.device = {.kind = wavejit::DeviceKind::cpu}});
  const wavejit::Kernel kernel = jit.load_file(WAVEJIT_SAXPY).kernel("saxpy");
  const unsigned threads = jit.device().info().compute_units;
  std::printf("saxpy on %u threads, median of %d\n  elements CPU device, us      C, us    ratio\n",
              threads, rounds);
  for (const std::size_t count : {1 << 18, 1 << 21, 1 << 24})
    if (!compare(kernel, threads, count)) throw std::runtime_error("the results differ");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
