/* wavejit for languages that speak C. The C++ headers give the full contract of each call.
 *
 * A function that can fail returns NULL, or an error for the caller to free; its result is then
 * left NULL. Handles are thread-safe, keep alive what they need, and may be freed in any order.
 * Freeing NULL does nothing.
 *
 * `options` is NULL, or a list of "name=value" strings that ends in NULL. The names are the fields
 * of CompileOptions, CompilerOptions and DeviceOptions; docs/embedding.md lists them. */
#ifndef WAVEJIT_C_H
#define WAVEJIT_C_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct wavejit_error wavejit_error;
typedef struct wavejit_compiler wavejit_compiler;
typedef struct wavejit_code wavejit_code;
typedef struct wavejit_jit wavejit_jit;
typedef struct wavejit_module wavejit_module;
typedef struct wavejit_kernel wavejit_kernel;
typedef struct wavejit_buffer wavejit_buffer;
typedef struct wavejit_future wavejit_future;
typedef struct wavejit_bundle wavejit_bundle;
typedef struct wavejit_stream wavejit_stream;
typedef struct wavejit_event wavejit_event;
typedef struct wavejit_prepared wavejit_prepared;
typedef struct wavejit_profile wavejit_profile;
typedef struct wavejit_text wavejit_text;

const char* wavejit_version(void);
const char* wavejit_llvm_version(void);

/* Errors. What these return lives as long as the error. */

/* "option", "parse", "compile", "link", "spill", "limit", "worker", "cancelled", "io", "device",
 * "launch", "kernel", "memory" or "internal". */
const char* wavejit_error_kind(const wavejit_error* error);
const char* wavejit_error_message(const wavejit_error* error);
/* The kernel at fault, or "". */
const char* wavejit_error_kernel(const wavejit_error* error);
/* Of a "kernel" error: the name of its FindingKind, such as "out_of_bounds", and its position in
 * the source. Each is "" for other errors, and the position also if it is not known. */
const char* wavejit_error_finding(const wavejit_error* error);
const char* wavejit_error_source(const wavejit_error* error);
/* Three indices each, or NULL if they are not known. */
const uint32_t* wavejit_error_workgroup(const wavejit_error* error);
const uint32_t* wavejit_error_work_item(const wavejit_error* error);
/* Where a "parse" error is, counted from 1; else 0. */
uint32_t wavejit_error_line(const wavejit_error* error);
uint32_t wavejit_error_column(const wavejit_error* error);
/* Of a "worker" error: "crash", "timeout" or "memory", and the reproducer's folder. Else "". */
const char* wavejit_error_worker_fault(const wavejit_error* error);
const char* wavejit_error_reproducer(const wavejit_error* error);
void wavejit_error_free(wavejit_error* error);

/* GPUs. None needs to be present. */

/* The library owns it for good, and later versions may add fields at the end. */
typedef struct wavejit_target {
  const char *arch, *triple, *data_layout; /* `arch` has no xnack or sramecc setting */
  const char* const* features;             /* ends in NULL */
  const uint32_t* wave_sizes;              /* ends in 0 */
  uint32_t wave_size, lds_bytes, max_vgprs, max_agprs, max_sgprs, max_block_size, max_occupancy;
} wavejit_target;

/* NULL past the last. */
const wavejit_target* wavejit_target_at(size_t index);
wavejit_error* wavejit_target_find(const char* arch, const wavejit_target** result);

/* Callbacks. Each comes on any thread, one call at a time, for as long as anything that was made
 * from its compiler or Jit lives. */

enum {
  WAVEJIT_LOG_TRACE,
  WAVEJIT_LOG_DEBUG,
  WAVEJIT_LOG_INFO,
  WAVEJIT_LOG_WARN,
  WAVEJIT_LOG_ERROR
};

/* Either function may be NULL. */
typedef struct wavejit_callbacks {
  void* context;
  /* Gets warnings and errors, or all from the level in the option "log". */
  void (*log)(void* context, int level, const char* message);
  /* Gets what kernels print on an emulated device. `text` has no closing zero. */
  void (*print)(void* context, const char* text, size_t size);
} wavejit_callbacks;

/* Compiling, with no device. */

wavejit_error* wavejit_compiler_create(const char* const* options, wavejit_compiler** result);
wavejit_error* wavejit_compiler_create_with(const char* const* options,
                                            const wavejit_callbacks* callbacks,
                                            wavejit_compiler** result);
/* Copies the bytes. From then on, "link=NAME" and "merge=NAME" mean them and not a file. */
wavejit_error* wavejit_compiler_add_library(const wavejit_compiler* compiler, const char* name,
                                            const void* bytes, size_t size);
void wavejit_compiler_free(wavejit_compiler* compiler);
/* `ir` is LLVM text or bitcode, and needs no closing zero. */
wavejit_error* wavejit_compile(const wavejit_compiler* compiler, const void* ir, size_t size,
                               const char* const* options, wavejit_code** result);

/* Compiling in the background. A compile's own error comes from wavejit_future_get. */

typedef struct wavejit_request {
  const void* ir;
  size_t size;
  const char* const* options;
} wavejit_request;

wavejit_error* wavejit_compile_async(const wavejit_compiler* compiler, const void* ir, size_t size,
                                     const char* const* options, wavejit_future** result);
/* Starts the longest first, and puts a future for each request into `results`. */
wavejit_error* wavejit_compile_many(const wavejit_compiler* compiler,
                                    const wavejit_request* requests, size_t count,
                                    wavejit_future** results);
int wavejit_future_ready(const wavejit_future* future);
/* Waits. May be called again. */
wavejit_error* wavejit_future_get(const wavejit_future* future, wavejit_code** result);
wavejit_error* wavejit_future_cancel(wavejit_future* future);
/* Does not cancel. */
void wavejit_future_free(wavejit_future* future);

/* Bundles: one module's code for several GPUs. wavejit_load takes their bytes. */

/* `archs` ends in NULL. */
wavejit_error* wavejit_compile_bundle(const wavejit_compiler* compiler, const void* ir, size_t size,
                                      const char* const* archs, const char* const* options,
                                      wavejit_bundle** result);
wavejit_error* wavejit_bundle_open(const void* bytes, size_t size, wavejit_bundle** result);
const void* wavejit_bundle_bytes(const wavejit_bundle* bundle);
size_t wavejit_bundle_size(const wavejit_bundle* bundle);
/* The entry that best fits a GPU. */
wavejit_error* wavejit_bundle_select(const wavejit_bundle* bundle, const char* arch,
                                     wavejit_code** result);
void wavejit_bundle_free(wavejit_bundle* bundle);

/* Reports. What these return lives as long as the code. */

/* The library owns it, and later versions may add fields at the end. */
typedef struct wavejit_kernel_info {
  const char* name;
  uint32_t vgprs, agprs, sgprs, vgpr_spills, sgpr_spills;
  uint32_t scratch_bytes, dynamic_stack, lds_bytes;
  uint32_t occupancy, wave_size, max_block_size, argument_count, kernarg_bytes;
} wavejit_kernel_info;

/* Reads any HSACO. */
wavejit_error* wavejit_code_open(const void* bytes, size_t size, wavejit_code** result);
const char* wavejit_code_arch(const wavejit_code* code);
const void* wavejit_code_bytes(const wavejit_code* code);
size_t wavejit_code_size(const wavejit_code* code);
/* The whole report, as `wavejit compile --json` prints it. */
const char* wavejit_code_json(const wavejit_code* code);
/* The text that "emit=gcn" or "emit=opt" asked for; else empty. */
const char* wavejit_code_listing(const wavejit_code* code);
size_t wavejit_code_kernel_count(const wavejit_code* code);
/* NULL past the last kernel. */
const wavejit_kernel_info* wavejit_code_kernel(const wavejit_code* code, size_t index);
void wavejit_code_free(wavejit_code* code);

/* The machine code of one kernel or, with NULL, of every function. */
wavejit_error* wavejit_disassemble(const wavejit_code* code, const char* kernel,
                                   wavejit_text** result);
/* Aligned tables: of each kernel's figures, and of what differs between two code objects. */
wavejit_error* wavejit_code_table(const wavejit_code* code, wavejit_text** result);
wavejit_error* wavejit_compare(const wavejit_code* before, const wavejit_code* after,
                               wavejit_text** result);
const char* wavejit_text_data(const wavejit_text* text);
void wavejit_text_free(wavejit_text* text);

/* Loading. */

/* Takes the options of a compiler and of a device. */
wavejit_error* wavejit_jit_create(const char* const* options, wavejit_jit** result);
wavejit_error* wavejit_jit_create_with(const char* const* options,
                                       const wavejit_callbacks* callbacks, wavejit_jit** result);
/* It lives as long as the Jit. Do not free it. */
const wavejit_compiler* wavejit_jit_compiler(const wavejit_jit* jit);
/* "hip", "hsa", "cpu" or "gcn". */
const char* wavejit_jit_device(const wavejit_jit* jit);
/* The whole target id. "" for an emulated device that was given none. */
const char* wavejit_jit_arch(const wavejit_jit* jit);
/* The GPU to write IR for. */
wavejit_error* wavejit_jit_target(const wavejit_jit* jit, const wavejit_target** result);
/* Why it has the CPU device, if any device would have done; else "". Show it to the user. */
const char* wavejit_jit_fallback_reason(const wavejit_jit* jit);
void wavejit_jit_free(wavejit_jit* jit);
/* `input` is IR, or a saved HSACO or bundle. Takes the options of a compile, and "lazy". */
wavejit_error* wavejit_load(const wavejit_jit* jit, const void* input, size_t size,
                            const char* const* options, wavejit_module** result);
wavejit_error* wavejit_module_code(const wavejit_module* module, wavejit_code** result);
wavejit_error* wavejit_module_kernel(const wavejit_module* module, const char* name,
                                     wavejit_kernel** result);
wavejit_error* wavejit_module_global(const wavejit_module* module, const char* name,
                                     wavejit_buffer** result);
/* NULL past the last kernel. */
const char* wavejit_module_kernel_name(const wavejit_module* module, size_t index);
void wavejit_module_free(wavejit_module* module);
/* The hipFunction_t and the hipModule_t, while the kernel is held. NULL on an emulated device. */
void* wavejit_kernel_handle(const wavejit_kernel* kernel);
void* wavejit_kernel_module_handle(const wavejit_kernel* kernel);
void wavejit_kernel_free(wavejit_kernel* kernel);

/* Device memory. Reads and writes wait for the device's earlier work. */

wavejit_error* wavejit_allocate(const wavejit_jit* jit, size_t size, wavejit_buffer** result);
/* Host memory that the device reaches in place. */
wavejit_error* wavejit_allocate_pinned(const wavejit_jit* jit, size_t size,
                                       wavejit_buffer** result);
/* Wraps device memory that stays the caller's. */
wavejit_error* wavejit_adopt(const wavejit_jit* jit, void* data, size_t size,
                             wavejit_buffer** result);
void* wavejit_buffer_data(const wavejit_buffer* buffer);
size_t wavejit_buffer_size(const wavejit_buffer* buffer);
wavejit_error* wavejit_buffer_write(const wavejit_buffer* buffer, const void* source, size_t size);
wavejit_error* wavejit_buffer_read(const wavejit_buffer* buffer, void* destination, size_t size);
void wavejit_buffer_free(wavejit_buffer* buffer);

/* Streams and events. */

wavejit_error* wavejit_stream_create(const wavejit_jit* jit, wavejit_stream** result);
/* Wraps a hipStream_t that stays the caller's. NULL is the default stream, on every device. */
wavejit_error* wavejit_stream_adopt(const wavejit_jit* jit, void* handle, wavejit_stream** result);
void* wavejit_stream_handle(const wavejit_stream* stream);
/* Freeing this buffer waits for nothing: it is released in the order of the stream. */
wavejit_error* wavejit_stream_allocate(const wavejit_stream* stream, size_t size,
                                       wavejit_buffer** result);
/* The host memory of these two must stay until the stream has passed the copy. */
wavejit_error* wavejit_stream_write(const wavejit_stream* stream, const wavejit_buffer* destination,
                                    const void* source, size_t size);
wavejit_error* wavejit_stream_read(const wavejit_stream* stream, void* destination,
                                   const wavejit_buffer* source, size_t size);
wavejit_error* wavejit_stream_copy(const wavejit_stream* stream, const wavejit_buffer* destination,
                                   const wavejit_buffer* source);
wavejit_error* wavejit_stream_fill(const wavejit_stream* stream, const wavejit_buffer* destination,
                                   uint8_t byte);
wavejit_error* wavejit_stream_record(const wavejit_stream* stream, wavejit_event** result);
wavejit_error* wavejit_stream_wait(const wavejit_stream* stream, const wavejit_event* event);
wavejit_error* wavejit_stream_synchronize(const wavejit_stream* stream);
void wavejit_stream_free(wavejit_stream* stream);
wavejit_error* wavejit_event_ready(const wavejit_event* event, int* ready);
wavejit_error* wavejit_event_synchronize(const wavejit_event* event);
wavejit_error* wavejit_event_since(const wavejit_event* event, const wavejit_event* start,
                                   double* milliseconds);
void wavejit_event_free(wavejit_event* event);

/* Launching. */

enum {
  WAVEJIT_VALUE = 0,   /* `data` points to the `size` bytes of a number or struct */
  WAVEJIT_BUFFER = 1,  /* `data` is a wavejit_buffer */
  WAVEJIT_POINTER = 2, /* `data` is an address that the device can reach, or NULL */
  WAVEJIT_HOST = 3     /* `size` bytes of host memory; for a GPU, copied in and back */
};

typedef struct wavejit_argument {
  uint32_t kind;
  const void* data;
  size_t size;
} wavejit_argument;

/* Zero is the default of each field after `block`. */
typedef struct wavejit_launch_config {
  uint32_t grid[3];  /* in workgroups */
  uint32_t block[3]; /* in work-items */
  uint32_t shared_bytes;
  const wavejit_stream* stream;
  uint32_t stack_bytes; /* of each lane, in a kernel with a dynamic stack */
  uint32_t cooperative; /* 1: all workgroups run at once */
  double time_limit;    /* in seconds, on an emulated device */
} wavejit_launch_config;

/* Checks the launch against the kernel and queues it. */
wavejit_error* wavejit_launch(const wavejit_kernel* kernel, const wavejit_launch_config* config,
                              const wavejit_argument* arguments, size_t count);
wavejit_error* wavejit_synchronize(const wavejit_jit* jit);
/* `packed` holds the arguments at their offsets, and its size is checked. */
wavejit_error* wavejit_launch_packed(const wavejit_kernel* kernel,
                                     const wavejit_launch_config* config, const void* packed,
                                     size_t size);
/* The largest cooperative grid for the block and the dynamic LDS of `config`. */
wavejit_error* wavejit_resident_workgroups(const wavejit_kernel* kernel,
                                           const wavejit_launch_config* config, uint64_t* count);
/* Checks and packs once, for many launches. */
wavejit_error* wavejit_prepare(const wavejit_kernel* kernel, const wavejit_launch_config* config,
                               const wavejit_argument* arguments, size_t count,
                               wavejit_prepared** result);
wavejit_error* wavejit_prepare_packed(const wavejit_kernel* kernel,
                                      const wavejit_launch_config* config, const void* packed,
                                      size_t size, wavejit_prepared** result);
/* `stream` is NULL for the one that it was prepared with. */
wavejit_error* wavejit_prepared_launch(const wavejit_prepared* prepared,
                                       const wavejit_stream* stream);
/* Not safe beside any other call on `prepared`. */
wavejit_error* wavejit_prepared_set_argument(wavejit_prepared* prepared, size_t position,
                                             const wavejit_argument* argument);
void wavejit_prepared_free(wavejit_prepared* prepared);

/* Profiles, from a Jit with "profile=true". Their texts live as long as they do. */

/* The counts of the launches since the last call. */
wavejit_error* wavejit_take_profile(const wavejit_jit* jit, wavejit_profile** result);
const char* wavejit_profile_json(const wavejit_profile* profile);
const char* wavejit_profile_table(const wavejit_profile* profile);
const char* wavejit_profile_html(const wavejit_profile* profile);
void wavejit_profile_free(wavejit_profile* profile);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
