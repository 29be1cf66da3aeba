// Launches the kernels of kernels.ll one after another, and checks each against the host.

#include <wavejit/wavejit.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <vector>

namespace {

constexpr int n = 100'000;
constexpr int block = 256;
constexpr int blocks = (n + block - 1) / block;

template <class T>
bool check(const char* kernel, const wavejit::Buffer& result, const std::vector<T>& expected) {
  const bool right =
      std::ranges::equal(result.to_vector<T>(), expected,
                         [](double got, double want) { return std::abs(got - want) <= 1e-3; });
  std::cout << kernel << (right ? ": matches the host\n" : ": WRONG\n");
  return right;
}

bool launch_all(const wavejit::Device& device, const wavejit::Module& module) {
  std::vector<float> x(n);
  for (int i = 0; i < n; ++i) x[i] = static_cast<float>(i % 41 - 20) / 8;
  const wavejit::Buffer x_buffer = device.upload(x);
  const wavejit::Buffer y_buffer = device.upload(std::vector<float>(n, 1));
  const wavejit::Buffer sums_buffer = device.allocate(blocks * sizeof(float));
  const wavejit::Buffer count_buffer = device.upload(std::vector<int>{0});
  const wavejit::LaunchConfig config{.grid = {blocks}, .block = {block}};

  std::vector<float> y(n);
  module.kernel("saxpy").launch(config, y_buffer, x_buffer, 2.0F, n);
  std::ranges::transform(x, y.begin(), [](float value) { return 2 * value + 1; });
  bool right = check("saxpy", y_buffer, y);

  module.kernel("activate").launch(config, y_buffer, y_buffer, n);
  for (float& value : y) value = std::tanh(value);
  right &= check("activate", y_buffer, y);

  module.kernel("count_positive").launch(config, count_buffer, y_buffer, n);
  const auto count = std::ranges::count_if(y, [](float value) { return value > 0; });
  right &= check("count_positive", count_buffer, std::vector{static_cast<int>(count)});

  module.kernel("block_sum").launch(config, sums_buffer, y_buffer, n);
  std::vector<float> sums(blocks);
  for (int i = 0; i < n; ++i) sums[i / block] += y[i];
  return check("block_sum", sums_buffer, sums) && right;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: wavejit-demo examples/kernels.ll\n";
    return 2;
  }
  const wavejit::Jit jit;  // an AMD GPU if there is one, else the CPU device
  const wavejit::DeviceInfo& device = jit.device().info();
  std::cout << "device: " << to_string(device.kind) << " (" << device.name << ")\n";
  if (!launch_all(jit.device(), jit.load_file(argv[1]))) return 1;

  // This device runs the machine code too, and throws if its results differ from the IR's.
  const wavejit::Jit judge(wavejit::Device({.verify = true}), jit.compiler());
  const wavejit::Module module = judge.load_file(argv[1]);
  std::cout << "\ndevice: gcn, which verifies the code for " << module.code().arch()
            << " against its IR\n";
  return launch_all(judge.device(), module) ? 0 : 1;
} catch (const wavejit::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
