#include "tests/fuzz/targets.h"

#include <gtest/gtest.h>

#include <random>

namespace wavejit::fuzz {
namespace {

TEST(Parsers, AcceptTheirSeedsAndRefuseDamageOnlyWithOurOwnErrors) {
  for (const Target& target : all_targets()) {
    SCOPED_TRACE(target.name);
    std::mt19937 random(1);
    int refusals = 0;
    for (const std::string& seed : target.seeds()) {
      EXPECT_NO_THROW(target.parse(seed));
      for (int round = 0; round < 60; ++round) {
        std::string damaged = seed;
        damaged[random() % damaged.size()] = static_cast<char>(random());
        if (round % 3 == 0) damaged.resize(random() % damaged.size());
        refusals += target.accepts(damaged) ? 0 : 1;
      }
    }
    EXPECT_GT(refusals, 0);
  }
}

}  // namespace
}  // namespace wavejit::fuzz
