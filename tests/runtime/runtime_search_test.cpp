#include "runtime/runtime_search.h"
#include "support/files.h"
#include "tests/helpers.h"

namespace wavejit::test {
namespace {

TEST(RuntimeSearch, AGpuIsThereIfTheDriverListsOneAndTheProcessHasTheDriver) {
  const TemporaryFolder folder;
  const std::filesystem::path root = folder / "root";
  const auto add = [&](const std::filesystem::path& path, std::string_view text) {
    std::filesystem::create_directories((root / path).parent_path());
    write_file(root / path, text);
  };
  add("sys/class/kfd/kfd/topology/nodes/0/gpu_id", "0\n");  // a processor
  add("dev/kfd", "");
  EXPECT_FALSE(has_amd_gpu(root));
  add("sys/class/kfd/kfd/topology/nodes/1/gpu_id", "53011\n");
  EXPECT_TRUE(has_amd_gpu(root));
  std::filesystem::remove(root / "dev/kfd");
  EXPECT_FALSE(has_amd_gpu(root));
}

}  // namespace
}  // namespace wavejit::test
