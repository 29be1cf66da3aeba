#include <wavejit/wavejit.h>

#include <iostream>
#include <vector>

int main(int, char** argv) {
  const wavejit::Jit jit({.device = {.kind = wavejit::DeviceKind::cpu},
                          .compiler = {.cache = false, .isolate = true}});
  const std::vector<float> x{1, 2, 3};
  std::vector<float> y{10, 20, 30};
  jit.load_file(argv[1]).kernel("saxpy").launch({.grid = {1}, .block = {256}}, y, x, 2.0F, 3);
  jit.device().synchronize();
  std::cout << y[0] << ' ' << y[1] << ' ' << y[2];
  try {
    jit.compiler().compile("nonsense", {.arch = "gfx942"});
  } catch (const wavejit::ParseError& error) {
    std::cout << ", line " << error.line() << '\n';
  }
}
