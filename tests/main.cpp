#include "tests/helpers.h"

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  // No test may read or fill the user's own cache.
  const wavejit::test::TemporaryFolder cache_home;
  const wavejit::test::ScopedVariable variable("XDG_CACHE_HOME", cache_home.path());
  return RUN_ALL_TESTS();
}
