#include "emulator/isa/vector_ops.h"
#include "emulator/ops/scalar_ops.h"

namespace wavejit::emulator::isa {
namespace {

struct Shared {
  StringRef names;
  StringRef signature;
  std::string_view operation;  ///< For `find_scalar_op`.
};

// clang-format off
constexpr auto shared = std::to_array<Shared>({
    {"alignbyte_b32", "u:uuw", "alignbyte"},
    {"ashr_pk_i8_i32", "w:iiu", "ashr.pk.i8.i32"},
    {"ashr_pk_u8_i32", "w:iiu", "ashr.pk.u8.i32"},
    {"cubeid_f32", "f:fff", "cubeid"},
    {"cubema_f32", "f:fff", "cubema"},
    {"cubesc_f32", "f:fff", "cubesc"},
    {"cubetc_f32", "f:fff", "cubetc"},
    {"cvt_off_f32_i4", "f:u", "cvt.off.f32.i4"},
    {"cvt_pk_i16_i32", "u:ii", "cvt.pk.i16"},
    {"cvt_pk_u16_u32", "u:uu", "cvt.pk.u16"},
    {"cvt_pk_u8_f32", "u:fuu", "cvt.pk.u8.f32"},
    {"cvt_pknorm_i16_f32 cvt_pk_norm_i16_f32", "u:ff", "cvt.pknorm.i16"},
    {"cvt_pknorm_u16_f32 cvt_pk_norm_u16_f32", "u:ff", "cvt.pknorm.u16"},
    {"cvt_pknorm_i16_f16 cvt_pk_norm_i16_f16", "u:hh", "cvt.pknorm.i16"},
    {"cvt_pknorm_u16_f16 cvt_pk_norm_u16_f16", "u:hh", "cvt.pknorm.u16"},
    {"cvt_pkrtz_f16_f32 cvt_pk_rtz_f16_f32", "H:ff", "cvt.pkrtz"},
    {"dot4_f32_bf8_bf8", "f:uuf", "dot4.f32.bf8.bf8"},
    {"dot4_f32_bf8_fp8", "f:uuf", "dot4.f32.bf8.fp8"},
    {"dot4_f32_fp8_bf8", "f:uuf", "dot4.f32.fp8.bf8"},
    {"dot4_f32_fp8_fp8", "f:uuf", "dot4.f32.fp8.fp8"},
    {"ffbh_i32 cls_i32", "i:i", "sffbh.i32"},
    {"lerp_u8", "u:uuu", "lerp"},
    {"mqsad_pk_u16_u8", "U:UuU", "mqsad.pk.u16.u8"},
    {"msad_u8", "u:uuu", "msad.u8"},
    {"perm_b32", "u:uuu", "perm"},
    {"prng_b32", "u:u", "prng.b32"},
    {"qsad_pk_u16_u8", "U:UuU", "qsad.pk.u16.u8"},
    {"sad_hi_u8", "u:uuu", "sad.hi.u8"},
    {"sad_u16", "u:uuu", "sad.u16"},
    {"sad_u8", "u:uuu", "sad.u8"},
    {"trig_preop_f64", "d:du", "trig.preop.f64"},
});
// clang-format on

void run(const Shared& op, ScalarOp compute, u32* result, const u32* const* sources,
         unsigned lanes) {
  const StringRef types = op.signature.drop_front(2);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    std::array<u64, 3> in{};
    for (unsigned i = 0; i < types.size(); ++i)
      in[i] =
          types[i] == 'U' || types[i] == 'd' ? read_lane<u64>(sources[i], lane) : sources[i][lane];
    write_lane(result, lane, compute(in[0], in[1], in[2]));
  }
}

template <std::size_t Index>
void loop(u32* result, const u32* const* sources, unsigned lanes) {
  static const ScalarOp compute = find_scalar_op(shared[Index].operation);
  run(shared[Index], compute, result, sources, lanes);
}

}  // namespace

void add_shared_ops(VectorOps& ops) {
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (ops.add(shared[Index].names, {shared[Index].signature, loop<Index>}), ...);
  }(std::make_index_sequence<shared.size()>());
}

}  // namespace wavejit::emulator::isa
