#include <wavejit/error.h>

std::string_view wavejit::to_string(FindingKind kind) {
  switch (kind) {
  case FindingKind::none: return "none";
  case FindingKind::out_of_bounds: return "out_of_bounds";
  case FindingKind::read_only: return "read_only";
  case FindingKind::bad_free: return "bad_free";
  case FindingKind::stack_overflow: return "stack_overflow";
  case FindingKind::wild_call: return "wild_call";
  case FindingKind::trap: return "trap";
  case FindingKind::unreachable: return "unreachable";
  case FindingKind::lds_race: return "lds_race";
  case FindingKind::global_race: return "global_race";
  case FindingKind::uninitialised_lds: return "uninitialised_lds";
  case FindingKind::divergent_barrier: return "divergent_barrier";
  case FindingKind::deadlock: return "deadlock";
  case FindingKind::partial_wave: return "partial_wave";
  case FindingKind::unsupported: return "unsupported";
  case FindingKind::time_limit: return "time_limit";
  case FindingKind::missing_wait: return "missing_wait";
  case FindingKind::hazard: return "hazard";
  case FindingKind::mismatch: return "mismatch";
  }
  return "unknown";
}
