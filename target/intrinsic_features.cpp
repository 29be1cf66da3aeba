#include "target/intrinsic_features.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Support/Regex.h>

#include <array>

namespace wavejit {
namespace {

struct Family {
  /// Follows `llvm.amdgcn.`. A `*` stands for any text. Anything may come after the end,
  /// unless that is a `$`.
  std::string_view pattern;
  /// LLVM feature lists, separated by `|`. One of them must hold.
  std::string_view needs;
};

// The first match decides.
constexpr auto families = std::to_array<Family>({
    {"*.e5m3", "+gfx1250-insts"},
    {"add.m", "+gfx1250-insts"},
    {"*buffer.atomic.cond.sub", "+gfx12-insts"},
    {"*buffer.atomic.fadd", "+atomic-fadd-no-rtn-insts"},
    {"*buffer.atomic.sub.clamp", "+gfx10-insts"},
    {"*buffer.*.format", "-gfx1250-insts"},
    {"*tbuffer.", "-gfx1250-insts"},
    {"ashr.pk.", "+ashr-pk-insts"},
    {"bitop3", "+bitop3-insts"},
    {"buffer.wbinvl1.sc", "-gfx8-insts"},
    {"buffer.wbinvl1", "-gfx940-insts,-gfx10-insts"},
    {"cluster.load", "+gfx1250-insts"},
    {"cluster.workgroup.flat", "+gfx1250-insts"},
    {"cooperative.atomic", "+gfx1250-insts"},
    {"cvt.f16.*8", "+gfx1250-insts"},
    {"cvt.f32.*8", "+fp8-conversion-insts"},
    {"cvt.pk.*8.f16", "+gfx1250-insts"},
    {"cvt.pk.f16.*8", "+gfx1250-insts"},
    {"cvt.pk.bf8.f32", "+fp8-conversion-insts"},
    {"cvt.pk.fp8.f32", "+fp8-conversion-insts"},
    {"cvt.pk.f32.*8", "+fp8-conversion-insts"},
    {"cvt.scale.", "+gfx1250-insts"},
    {"cvt.scalef32.*pk8", "+gfx1250-insts"},
    {"cvt.scalef32.pk16", "+gfx1250-insts"},
    {"cvt.scalef32.sr.pk16", "+gfx1250-insts"},
    {"cvt.scalef32.", "+gfx950-insts"},
    {"cvt.sr.*8.f32", "+fp8-conversion-insts"},
    {"cvt.sr.*8.f16", "+gfx1250-insts"},
    {"cvt.sr.pk.", "+gfx1250-insts"},
    {"cvt.sr.", "+gfx950-insts"},
    {"dot4.f32.", "+dot11-insts"},
    {"ds.*.gs.reg", "+gfx11-insts,-gfx12-insts"},
    {"ds.atomic.", "+gfx1250-insts"},
    {"ds.bpermute.fi", "+gfx12-insts"},
    {"ds.bvh.stack.push8", "+gfx12-insts"},
    {"ds.bvh.stack", "+gfx11-insts"},
    {"ds.bpermute", "+gfx8-insts"},
    {"ds.gws.", "+gws"},
    {"ds.load.tr", "+gfx1250-insts"},
    {"ds.ordered.", "+gds"},
    {"ds.permute", "+gfx8-insts"},
    {"ds.read.tr", "+gfx950-insts"},
    {"exp.row", "+gfx11-insts"},
    {"fdot2.bf16.bf16", "+dot9-insts"},
    {"fdot2.f16.f16", "+dot9-insts"},
    {"fdot2.f32.bf16", "+dot12-insts"},
    {"fdot2c.", "+dot13-insts"},
    {"fdot2", "+dot10-insts"},
    {"flat.prefetch", "+gfx1250-insts"},
    {"*.load.monitor", "+gfx1250-insts"},
    {"fmad.ftz.f16", "+gfx8-insts,-gfx10-insts"},
    {"fmad.ftz", "+mad-mac-f32-insts"},
    {"fma.legacy", "+gfx10-3-insts"},
    {"global.atomic.ordered", "+gfx12-insts,-gfx1250-insts"},
    {"global.load.async", "+gfx1250-insts"},
    {"global.load.lds", "+vmem-to-lds-load-insts"},
    {"global.load.tr", "+gfx12-insts"},
    {"global.prefetch", "+gfx1250-insts"},
    {"global.store.async", "+gfx1250-insts"},
    {"image.bvh.dual", "+bvh-dual-bvh-8-insts"},
    {"image.bvh8", "+bvh-dual-bvh-8-insts"},
    {"image.atomic.*.flt", "+gfx12-insts"},
    {"image.atomic.fm", "-gfx11-insts"},
    {"image.atomic.pk.", "+gfx12-insts"},
    {"image.bvh", "+gfx10_a-encoding"},
    {"image.*.nortn", "+gfx10-insts,-gfx1250-insts"},
    {"image.sample.*cd.", "-gfx11-insts"},
    {"image.atomic", "-gfx1250-insts"},
    {"image.gather", "-gfx1250-insts"},
    {"image.getlod", "-gfx1250-insts"},
    {"image.*load", "-gfx1250-insts"},
    {"image.sample", "-gfx1250-insts"},
    {"image.store", "-gfx1250-insts"},
    {"interp.inreg.p2$", "+gfx8-insts"},
    {"interp.inreg.", "+gfx11-insts"},
    {"interp.*.rtz", "+gfx11-insts"},
    {"interp.*.f16", "+gfx8-insts,-gfx90a-insts,-gfx11-insts"},
    {"interp.", "-gfx90a-insts,-gfx11-insts"},
    {"lds.*.load", "+gfx11-insts,-gfx1250-insts"},
    {"load.to.lds", "+vmem-to-lds-load-insts"},
    {"mfma.scale.", "+gfx950-insts"},
    {"mfma.*.xf32", "+xf32-insts"},
    {"mfma.*.bf8.", "+fp8-insts"},
    {"mfma.*.fp8.", "+fp8-insts"},
    {"mfma.*.bf16", "+gfx950-insts"},
    {"mfma.*.f16", "+gfx950-insts"},
    {"mfma.i32.16x16x64.i8", "+gfx950-insts"},
    {"mfma.i32.32x32x32.i8", "+gfx950-insts"},
    {"mfma.*.i8", "+gfx940-insts"},
    {"mfma.*bf16.1k", "+gfx90a-insts"},
    {"mfma.f64.", "+gfx90a-insts"},
    {"mfma.*bf16", "+mai-insts,-gfx940-insts"},
    {"mfma.i32.16x16x16i8", "+mai-insts,-gfx940-insts"},
    {"mfma.i32.32x32x8i8", "+mai-insts,-gfx940-insts"},
    {"mfma.", "+mai-insts"},
    {"mov.dpp8", "+dpp8"},
    {"mov.dpp", "+dpp"},
    {"perm$", "+gfx8-insts"},
    {"perm.pk16", "+gfx1250-insts"},
    {"permlane.", "+gfx1250-insts"},
    {"permlane16.swap", "+permlane16-swap"},
    {"permlane32.swap", "+permlane32-swap"},
    {"permlane*16.var", "+gfx12-insts"},
    {"permlane64", "+gfx11-insts"},
    {"permlane", "+gfx10-insts"},
    {"pk.add.m", "+gfx1250-insts"},
    {"pops.", "+gfx9-insts,-gfx11-insts"},
    {"prng.", "+prng-inst"},
    {"*buffer.load.lds", "+vmem-to-lds-load-insts"},
    {"s.barrier.", "+gfx12-insts"},
    {"s.bitreplicate", "+gfx9-insts"},
    {"s.buffer.prefetch", "+gfx12-insts"},
    {"s.cluster.barrier", "+gfx12-insts"},
    {"s.dcache.inv.vol", "+ci-insts,-gfx10-insts"},
    {"s.dcache.wb.vol", "+gfx8-insts,-gfx10-insts"},
    {"s.dcache.wb", "+scalar-stores"},
    {"s.get.*barrier.state", "+gfx12-insts"},
    {"s.get.waveid", "+get-wave-id-inst"},
    {"s.memrealtime", "+s-memrealtime"},
    {"s.memtime", "+s-memtime-inst"},
    {"s.monitor.sleep", "+gfx1250-insts"},
    {"s.prefetch.data", "+gfx12-insts"},
    {"s.sendmsg.rtn", "+gfx11-insts"},
    {"s.setprio.inc", "+gfx1250-insts"},
    {"s.sleep.var", "+gfx12-insts"},
    {"s.ttracedata.imm", "+gfx10-insts"},
    {"s.waitcnt", "-gfx1250-insts"},
    {"s.wait.bvhcnt", "+gfx12-insts,-gfx1250-insts"},
    {"s.wait.expcnt", "+gfx12-insts,-gfx1250-insts"},
    {"s.wait.samplecnt", "+gfx12-insts,-gfx1250-insts"},
    {"s.wait.asynccnt", "+gfx1250-insts"},
    {"s.wait.event", "+gfx11-insts"},
    {"s.wait.tensorcnt", "+gfx1250-insts"},
    {"s.wait.*cnt", "+gfx12-insts"},
    {"s.wakeup.barrier", "+gfx1250-insts"},
    {"sat.pk4", "+gfx1250-insts"},
    {"sdot2", "+dot2-insts"},
    {"sdot4", "+dot1-insts|+dot8-insts"},
    {"sdot8", "+dot1-insts|+dot8-insts"},
    {"smfmac.*16x16x128", "+gfx950-insts"},
    {"smfmac.*32x32x64", "+gfx950-insts"},
    {"smfmac.f32.16x16x64.*f16", "+gfx950-insts"},
    {"smfmac.f32.32x32x32.*f16", "+gfx950-insts"},
    {"smfmac.", "+gfx940-insts"},
    {"sudot", "+dot8-insts"},
    {"swmmac.*.16x16x32.", "+gfx12-insts,-gfx1250-insts"},
    {"swmmac.", "+gfx12-insts"},
    {"tanh", "+tanh-insts"},
    {"tensor.", "+gfx1250-insts"},
    {"udot2", "+dot2-insts"},
    {"udot", "+dot7-insts"},
    {"update.dpp", "+dpp"},
    {"wave.id", "+architected-sgprs"},
    {"wave.shuffle", "+gfx8-insts"},
    {"wmma.*.tied", "+gfx11-insts,-gfx12-insts"},
    {"wmma.f32.16x16x16.bf8", "+gfx12-insts,-gfx1250-insts"},
    {"wmma.f32.16x16x16.fp8", "+gfx12-insts,-gfx1250-insts"},
    {"wmma.*.16x16x16.", "+gfx11-insts,-gfx1250-insts"},
    {"wmma.*.16x16x32.iu4", "+gfx12-insts,-gfx1250-insts"},
    {"wmma.", "+gfx1250-insts"},
});

// The types and sizes that need more than their family does. Every match counts.
constexpr auto forms = std::to_array<Family>({
    {"*lds* of 12 bytes", "+gfx950-insts"},
    {"*lds* of 16 bytes", "+gfx950-insts"},
    {"*atomic.fm*.f32", "+atomic-fmin-fmax-global-f32"},
    {"*atomic.fm*.f64", "+atomic-fmin-fmax-global-f64"},
    {"*atomic.fm*.num.f64", "+gfx9-insts"},
    {"*buffer.atomic.fadd.f64", "+flat-buffer-global-fadd-f64-inst"},
    {"*buffer.atomic.fadd.v2bf16", "+atomic-buffer-pk-add-bf16-inst"},
    {"*buffer.atomic.fadd.v2f16", "+mai-insts|+gfx12-insts"},
    {"*buffer.atomic.fadd* with a result", "+atomic-fadd-rtn-insts"},
    {"*buffer.*.format*f16", "+16-bit-insts"},
    {"*buffer.*.format*v2bf16", "+unpacked-d16-vmem"},
    {"*tbuffer.*f16", "+16-bit-insts"},
    {"class.f16", "+16-bit-insts"},
    {"cos.bf16", "+bf16-trans-insts"},
    {"cos.f16", "+16-bit-insts"},
    {"div.*f16", "+16-bit-insts"},
    {"exp2.bf16", "+bf16-trans-insts"},
    {"exp2.f16", "+16-bit-insts"},
    {"fmed3.f16", "+gfx9-insts"},
    {"fract.f16", "+16-bit-insts"},
    {"frexp.*.f16", "+16-bit-insts"},
    {"log.bf16", "+bf16-trans-insts"},
    {"log.f16", "+16-bit-insts"},
    {"rcp.bf16", "+bf16-trans-insts"},
    {"rcp.f16", "+16-bit-insts"},
    {"rsq*.bf16", "+bf16-trans-insts"},
    {"rsq*.f16", "+16-bit-insts"},
    {"sin.bf16", "+bf16-trans-insts"},
    {"sin.f16", "+16-bit-insts"},
    {"sqrt.bf16", "+bf16-trans-insts"},
    {"sqrt.f16", "+16-bit-insts"},
    {"readfirstlane.v2*f16", "+16-bit-insts"},
    {"set.inactive.v2*f16", "+16-bit-insts"},
    {"writelane.v2*f16", "+16-bit-insts"},
    {"*wqm.v2*f16", "+16-bit-insts"},
    {"*wwm.v2*f16", "+16-bit-insts"},
    // The last type is that of the factors, of which RDNA 3 holds two copies.
    {"wmma.*.16x16x16.*f16.*.v16*16$", "-gfx12-insts"},
    {"wmma.*.16x16x16.*.v8f16$", "+gfx12-insts"},
    {"wmma.*.16x16x16.*.v8i16$", "+gfx12-insts"},
    {"wmma.*.16x16x16.*.v4f16$", "+gfx12-insts"},
    {"wmma.*.16x16x16.*.v4i16$", "+gfx12-insts"},
    {"wmma.*.16x16x16.iu8.*.v4i32$", "-gfx12-insts"},
    {"wmma.*.16x16x16.iu8.*.v2i32$", "+gfx12-insts"},
    {"wmma.*.16x16x16.iu4.*.v2i32$", "-gfx12-insts"},
    {"wmma.*.16x16x16.iu*.i32$", "+gfx12-insts"},
    {"wmma.f32.16x16x16.*.v4f32.", "+wavefrontsize64"},
    {"wmma.f32.16x16x16.*.v8f32.", "-wavefrontsize64"},
    {"wmma.i32.16x16x16.*.v4i32.", "+wavefrontsize64"},
    {"wmma.i32.16x16x16.*.v8i32.", "-wavefrontsize64"},
});

struct Overloads {
  /// Patterns like a family's, separated by spaces, for the name without its types.
  std::string_view names;
  /// A regular expression for its first type, as the name spells it.
  std::string_view types;
};

// LLVM declares these for any type, and selects them for a few. The first match decides.
constexpr auto overloads = std::to_array<Overloads>({
    {"*buffer.atomic.cond.sub *buffer.atomic.sub.clamp", "i32"},
    {"*buffer.atomic.fadd", "f32|f64|v2f16|v2bf16"},
    {"*buffer.atomic.fm", "f32|f64"},
    {"*buffer.atomic.swap", "i32|i64|f32"},
    {"*buffer.atomic.", "i32|i64"},
    {"*tbuffer.", "(v[234])?([if]32|f16)|p[2356]|sl_.*"},
    {"*buffer.*.format", "i1|i8|(v[234])?[if](16|32)|v2bf16|p[2356]|sl_.*"},
    {"s.buffer.load$",
     "i8|i16|v(2|4|8|16|32)(i|b?f)16|(v(2|3|4|8|16))?[if]32|(v[248])?([if]64|p[0-6])"},
    {"*buffer.load$ *buffer.store$", "i1|i8|i128|p8|(v[248])?(i|b?f)16|(v[234])?([if]32|p[2356])|("
                                     "v2)?([if]64|p[014]|p[0-9][0-9]+)|sl_.*"},
    {"mov.dpp8$ permlane16$ permlane64$ permlanex16$ read*lane$ set.inactive$ update.dpp$ "
     "writelane$",
     "i1|(v(2|4|8|16|32))?(i|b?f)16|(v([2-9]|[1-3][0-9]))?([if](32|64)|p[0-6])"},
    {"s.quadmask$ s.wqm$", "i32|i64"},
    {"*wqm$ *wwm$", "(v(2|4|8|16|32))?(i|b?f)16|(v([2-9]|[1-3][0-9]))?([if](32|64)|p[0-6])"},
    {"ballot$ ds.*.gs.reg fcmp$ icmp$ inverse.ballot$ mov.dpp$ mul.*24$ s.sendmsg.rtn$", "i32|i64"},
    {"bitop3$", "i16|i32"},
    {"class$ div.fixup$ fract$ frexp.mant$", "f16|f32|f64"},
    {"cluster.load.b128$ *.load.monitor.b128$", "v4i32"},
    {"cluster.load.b32$ *.load.monitor.b32$ sbfe$ sffbh$ ubfe$", "i32"},
    {"cos$ exp2$ log$ sin$ tanh$", "f16|bf16|f32"},
    {"div.fmas$", "f32|f64"},
    {"div.scale$", "f32|f64|(v2)?b?f16"},
    {"ds.append$ ds.consume$", "p[2356]"},
    {"ds.load.tr16 global.load.tr.b128$", "v[48](i|b?f)16"},
    {"ds.read.tr16", "v4(i|b?f)16"},
    {"*.tr6.b96$", "v3i32"},
    {"*.tr*.b64$ cluster.load.b64$ *.load.monitor.b64$", "i32|v2i32"},
    {"exp$ exp.row$ lds.direct.load$", "i32|f32"},
    {"fmad.ftz$ fmed3$", "f16|f32"},
    {"frexp.exp$", "i16|i32"},
    {"load.to.lds$", "p[0-7]"},
    {"make.buffer.rsrc$", "p7|p8|p9"},
    {"rcp$ rsq$ rsq.clamp$ sqrt$", "f16|bf16|f32|f64"},
    {"trig.preop$", "f64"},
    {"wave.reduce.f", "f32"},
    {"wave.reduce.", "i32|i64|p[0-6]"},
    {"wave.shuffle$", "[if]32|v2(i|b?f)16|p[2356]"},
});

bool matches(llvm::StringRef name, llvm::StringRef pattern) {
  if (pattern.consume_back("$")) {
    if (!pattern.contains('*')) return name == pattern;
    const auto [front, end] = pattern.rsplit('*');
    return name.consume_back(end) && matches(name, front);
  }
  const auto [start, rest] = pattern.split('*');
  if (!name.consume_front(start)) return false;
  for (const llvm::StringRef piece : llvm::split(rest, '*')) {
    const std::size_t place = name.find(piece);
    if (place == llvm::StringRef::npos) return false;
    name = name.drop_front(place + piece.size());
  }
  return true;
}

bool holds(const llvm::MCSubtargetInfo& gpu, llvm::StringRef features) {
  const auto table = gpu.getAllProcessorFeatures();
  return llvm::all_of(llvm::split(features, ','), [&](llvm::StringRef feature) {
    const auto* known = llvm::lower_bound(table, feature.drop_front());
    return gpu.hasFeature(known->Value) == feature.starts_with("+");
  });
}

}  // namespace

bool lacks_intrinsic(const llvm::MCSubtargetInfo& gpu, std::string_view intrinsic) {
  llvm::StringRef name = intrinsic;
  if (!name.consume_front("llvm.amdgcn.")) return false;
  const auto* family =
      llvm::find_if(families, [&](const Family& it) { return matches(name, it.pattern); });
  const auto is_missing = [&](const Family& row) {
    return llvm::none_of(llvm::split(row.needs, '|'),
                         [&](llvm::StringRef features) { return holds(gpu, features); });
  };
  return (family != families.end() && is_missing(*family)) ||
         llvm::any_of(
             forms, [&](const Family& it) { return matches(name, it.pattern) && is_missing(it); });
}

bool lacks_type(const llvm::Function& intrinsic) {
  llvm::StringRef name = llvm::Intrinsic::getBaseName(intrinsic.getIntrinsicID());
  const llvm::StringRef type = intrinsic.getName().substr(name.size() + 1).split('.').first;
  if (type.empty() || !name.consume_front("llvm.amdgcn.")) return false;
  if (name.contains("buffer.store") && type.starts_with("sl_")) return true;  // a load's status
  const auto* row = llvm::find_if(overloads, [&](const Overloads& it) {
    return llvm::any_of(llvm::split(it.names, ' '),
                        [&](llvm::StringRef pattern) { return matches(name, pattern); });
  });
  return row != overloads.end() &&
         !llvm::Regex((llvm::Twine("^(") + row->types + ")$").str()).match(type);
}

}  // namespace wavejit
