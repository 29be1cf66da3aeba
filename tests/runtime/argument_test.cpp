#include "tests/runtime/fixture.h"

#include <bit>
#include <cmath>
#include <random>

namespace wavejit::test {
namespace {

using namespace std::string_literals;

class Arguments : public testing::Test {
protected:
  /// The bytes that a kernel with one parameter of this type receives.
  std::string delivered(const std::string& type, const Argument& argument) {
    jit.load(kernel_ir(type + " %value")).kernel("k").launch({}, argument);
    return hip->launches.back().arguments.at(0);
  }
  template <class T>
  T delivered_as(const std::string& type, const Argument& argument) {
    delivered(type, argument);
    return hip->launches.back().argument<T>(0);
  }

  Recording hip{RECORDING_HIP};
  Jit jit = hip.jit();
};

TEST_F(Arguments, ACppValueMustMatchInKindAndSize) {
  EXPECT_ERROR(delivered("float", 2.0), LaunchError, "must be float (4 bytes), but is a double");
  EXPECT_ERROR(delivered("float", 2), LaunchError, "but is an integer of 32 bits");
  EXPECT_ERROR(delivered("i32", 2.0F), LaunchError, "but is a float");
  EXPECT_ERROR(delivered("i64", 2), LaunchError, "must be i64");
  EXPECT_ERROR(delivered("i32", std::size_t{2}), LaunchError, "64 bits");
  EXPECT_ERROR(delivered("half", std::uint16_t{2}), LaunchError, "must be half");
  EXPECT_ERROR(delivered("i64", nullptr), LaunchError, "null pointer");
  EXPECT_ERROR(delivered("i64", jit.device().allocate(8)), LaunchError, "but is a buffer");
  EXPECT_ERROR(delivered("ptr", 0L), LaunchError, "must be a buffer or a pointer");
  EXPECT_ERROR(delivered("i1", char{2}), LaunchError, "0 or 1");
  EXPECT_ERROR(delivered("{ i32, i32 }", Pair{}), LaunchError, "a value of 16 bytes");
  EXPECT_TRUE(hip->launches.empty());
}

TEST_F(Arguments, AnErrorNamesTheKernelAndTheArgument) {
  try {
    jit.load(kernels_ir()).kernel("saxpy").launch({}, nullptr, nullptr, 1, 1);
    FAIL();
  } catch (const LaunchError& error) {
    EXPECT_EQ(error.kernel(), "saxpy");
    EXPECT_THAT(error.what(), testing::HasSubstr("kernel 'saxpy': argument 2"));
  }
}

TEST_F(Arguments, TakesEnumsBoolsVectorsAndStructsOfOneMember) {
  enum class Mode : std::uint16_t { fast = 0x102 };
  struct Wrapped {
    const void* data;
  };
  EXPECT_EQ(delivered("i16", Mode::fast), "\2\1");
  EXPECT_EQ(delivered("i1", true), "\1");
  EXPECT_EQ(delivered("<4 x i8>", std::array{'a', 'b', 'c', 'd'}), "abcd");
  EXPECT_EQ(delivered_as<const void*>("ptr addrspace(1)", Wrapped{this}), this);
  EXPECT_EQ(delivered("float", Argument::bytes("abcd", 4)), "abcd");
}

TEST_F(Arguments, AStructOfAnySizeArrivesWhole) {
  for (const std::size_t size : {63, 64, 65, 4096, 5000}) {
    std::string bytes(size, 0);
    for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<char>(i * 7 + i / 256);
    const std::string type = "ptr addrspace(4) byref([" + std::to_string(size) + " x i8])";
    EXPECT_EQ(delivered(type, Argument::bytes(bytes.data(), size)), bytes);
  }
}

TEST_F(Arguments, AWholeNumberFitsTheSignedOrTheUnsignedRange) {
  EXPECT_EQ(delivered("i8", Argument::number(255)), "\xff");
  EXPECT_EQ(delivered("i8", Argument::number(-128)), "\x80");
  EXPECT_ERROR(delivered("i8", Argument::number(256)), LaunchError, "out of range for i8");
  EXPECT_ERROR(delivered("i8", Argument::number(-129)), LaunchError, "-129");
  EXPECT_ERROR(delivered("i1", Argument::number(2)), LaunchError, "out of range");
  EXPECT_EQ(delivered_as<std::uint64_t>("i64", Argument::number(UINT64_MAX)), UINT64_MAX);
  EXPECT_EQ(delivered_as<std::int64_t>("i64", Argument::number(INT64_MIN)), INT64_MIN);
  EXPECT_ERROR(delivered("i64", Argument::number("-9223372036854775809")), LaunchError, "range");
  EXPECT_EQ(delivered("i128", Argument::number(-2)), "\xfe" + std::string(15, '\xff'));
  EXPECT_ERROR(delivered("i32", Argument::number(1.0)), LaunchError, "real number");
  EXPECT_ERROR(delivered("ptr", Argument::number(0)), LaunchError, "must be a buffer");
  EXPECT_ERROR(delivered("<2 x i32>", Argument::number(0)), LaunchError, "<2 x i32>");
}

TEST_F(Arguments, ANumberTakesAnyFloatingPointType) {
  EXPECT_EQ(delivered_as<std::uint16_t>("half", Argument::number(-2)), 0xc000);
  EXPECT_EQ(delivered_as<std::uint16_t>("half", Argument::number(65504.0)), 0x7bff);
  EXPECT_EQ(delivered_as<std::uint16_t>("bfloat", Argument::number(1.5)), 0x3fc0);
  EXPECT_EQ(delivered_as<double>("double", Argument::number(0.1)), 0.1);
  EXPECT_ERROR(delivered("half", Argument::number(65520)), LaunchError, "out of range for half");
  EXPECT_ERROR(delivered("float", Argument::number(1e39)), LaunchError, "out of range for float");
  EXPECT_EQ(delivered_as<float>("float", Argument::number("-inf")), -INFINITY);
  EXPECT_TRUE(std::isnan(delivered_as<float>("float", Argument::number("nan"))));
}

TEST_F(Arguments, ARealIsRoundedAsTheHostRoundsIt) {
  const Kernel kernel = jit.load(kernel_ir("float %value")).kernel("k");
  std::mt19937_64 random(1);
  for (int i = 0; i < 500; ++i) {
    const double value = std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())),
                                    static_cast<int>(random() % 280) - 220);
    kernel.launch({}, Argument::number(value));
    ASSERT_EQ(hip->launches.back().argument<std::uint32_t>(0),
              std::bit_cast<std::uint32_t>(static_cast<float>(value)));
  }
}

TEST_F(Arguments, ReadsNumbersFromText) {
  EXPECT_EQ(delivered_as<int>("i32", Argument::number("-0x1F")), -31);
  EXPECT_EQ(delivered_as<int>("i32", Argument::number("+010")), 10);
  EXPECT_EQ(delivered_as<int>("i32", Argument::number("true"s)), 1);
  EXPECT_EQ(delivered_as<double>("double", Argument::number("2.5e-3")), 2.5e-3);
  EXPECT_EQ(delivered_as<double>("double", Argument::number("100000000000000000000")), 1e20);
  for (const char* text : {"", "-", "--1", "+-1", "1x", "1,5", " 1", "0x", "1e999"})
    EXPECT_ERROR(Argument::number(text), OptionError, "not a number") << text;
}

TEST_F(Arguments, AGpuNeverWritesBackToConstHostMemory) {
  const std::vector<int> count{5};
  jit.load(kernels_ir()).kernel("count_items").launch({}, count);
  EXPECT_EQ(count[0], 5);
}

TEST_F(Arguments, APreparedLaunchOnAGpuRefusesHostMemory) {
  std::vector<int> count{0};
  EXPECT_ERROR(jit.load(kernels_ir()).kernel("count_items").prepare({}, count), LaunchError,
               "Device::upload");
}

}  // namespace
}  // namespace wavejit::test
