// HIP with no headers, so that it compiles where ROCm is not installed. docs/frontends.md uses it.
extern "C" __attribute__((device)) float sqrtf(float);

extern "C" __attribute__((global)) void scale(float* x, float by) {
  const unsigned i = __builtin_amdgcn_workitem_id_x();
  x[i] = by * sqrtf(x[i]);
}
