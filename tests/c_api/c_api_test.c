#include <wavejit/wavejit_c.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define SUCCEEDS(call) succeeds(call, __LINE__)
#define FAILS(call, kind, text) fails(call, kind, text, __LINE__)

static void check(int holds, const char* what, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\n", line, what);
  exit(1);
}

static void succeeds(const wavejit_error* error, int line) {
  check(!error, error ? wavejit_error_message(error) : "", line);
}

static void fails(wavejit_error* error, const char* kind, const char* text, int line) {
  check(error != NULL, "no error", line);
  check(strcmp(wavejit_error_kind(error), kind) == 0, wavejit_error_kind(error), line);
  check(strstr(wavejit_error_message(error), text) != NULL, wavejit_error_message(error), line);
  wavejit_error_free(error);
}

static const char ir[] = "@step = addrspace(1) externally_initialized global i32 1\n"
                         "define amdgpu_kernel void @count(ptr addrspace(1) %out, i32 %first) {\n"
                         "  %i = call i32 @llvm.amdgcn.workitem.id.x()\n"
                         "  %step = load i32, ptr addrspace(1) @step\n"
                         "  %offset = mul i32 %i, %step\n"
                         "  %value = add i32 %offset, %first\n"
                         "  %at = getelementptr i32, ptr addrspace(1) %out, i32 %i\n"
                         "  store i32 %value, ptr addrspace(1) %at\n"
                         "  ret void\n"
                         "}\n";

static void compiles_and_reports(void) {
  const char* no_disk[] = {"cache_dir=", "jobs=2", NULL};
  const char* target[] = {"arch=gfx1100", "spills=reject", NULL};
  const char* misspelt[] = {"arc=gfx942", NULL};
  const char* wrong_value[] = {"opt_level=high", NULL};
  wavejit_compiler* compiler;
  wavejit_code* code;
  SUCCEEDS(wavejit_compiler_create(no_disk, &compiler));
  FAILS(wavejit_compile(compiler, ir, 80, target, &code), "parse", ":2:");
  CHECK(code == NULL);
  FAILS(wavejit_compile(compiler, ir, strlen(ir), misspelt, &code), "option", "'arc'");
  FAILS(wavejit_compile(compiler, ir, strlen(ir), wrong_value, &code), "option", "opt_level");
  FAILS(wavejit_compile(NULL, ir, strlen(ir), target, &code), "option", "compiler is NULL");
  SUCCEEDS(wavejit_compile(compiler, ir, strlen(ir), target, &code));
  wavejit_compiler_free(compiler);

  CHECK(wavejit_code_size(code) > 64 && memcmp(wavejit_code_bytes(code), "\177ELF", 4) == 0);
  CHECK(strstr(wavejit_code_json(code), "\"gfx1100\"") != NULL);
  CHECK(wavejit_code_kernel_count(code) == 1 && wavejit_code_kernel(code, 1) == NULL);
  const wavejit_kernel_info* kernel = wavejit_code_kernel(code, 0);
  CHECK(strcmp(kernel->name, "count") == 0 && kernel->wave_size == 32);
  CHECK(kernel->vgprs > 0 && kernel->scratch_bytes == 0 && kernel->argument_count == 2);
  wavejit_code_free(code);
}

static void loads_and_launches(void) {
  const char* cpu[] = {"device=cpu", "cache=false", NULL};
  wavejit_jit* jit;
  wavejit_module* module;
  wavejit_kernel* kernel;
  wavejit_buffer* out;
  wavejit_buffer* step;
  int32_t values[64];
  const int32_t first = 100;
  const int32_t three = 3;
  SUCCEEDS(wavejit_jit_create(cpu, &jit));
  SUCCEEDS(wavejit_load(jit, ir, strlen(ir), NULL, &module));
  FAILS(wavejit_module_kernel(module, "cont", &kernel), "option", "'count'");
  SUCCEEDS(wavejit_module_kernel(module, "count", &kernel));
  SUCCEEDS(wavejit_module_global(module, "step", &step));
  wavejit_module_free(module);
  SUCCEEDS(wavejit_allocate(jit, sizeof values, &out));
  CHECK(wavejit_buffer_size(out) == sizeof values);

  const wavejit_launch_config config = {{1, 1, 1}, {64, 1, 1}, 0, NULL, 0, 0, 0};
  wavejit_argument arguments[] = {{WAVEJIT_BUFFER, out, 0}, {WAVEJIT_VALUE, &first, sizeof first}};
  FAILS(wavejit_launch(kernel, &config, arguments, 1), "launch", "count");
  SUCCEEDS(wavejit_launch(kernel, &config, arguments, 2));
  SUCCEEDS(wavejit_buffer_read(out, values, sizeof values));
  for (int i = 0; i < 64; ++i) CHECK(values[i] == 100 + i);

  SUCCEEDS(wavejit_buffer_write(step, &three, sizeof three));
  arguments[0] = (wavejit_argument){WAVEJIT_HOST, values, sizeof values};
  SUCCEEDS(wavejit_launch(kernel, &config, arguments, 2));
  SUCCEEDS(wavejit_synchronize(jit));
  for (int i = 0; i < 64; ++i) CHECK(values[i] == 100 + 3 * i);

  wavejit_jit_free(jit);
  wavejit_buffer_free(step);
  wavejit_buffer_free(out);
  wavejit_kernel_free(kernel);
}

static void compiles_in_the_background_and_bundles(void) {
  const char* no_disk[] = {"cache_dir=", NULL};
  const char* target[] = {"arch=gfx90a", NULL};
  const char* archs[] = {"gfx942", "gfx1100", NULL};
  const wavejit_request requests[] = {{ir, strlen(ir), target}, {ir, 80, target}};
  wavejit_compiler* compiler;
  wavejit_future* futures[3];
  wavejit_bundle* made;
  wavejit_bundle* opened;
  wavejit_code* code;
  SUCCEEDS(wavejit_compiler_create(no_disk, &compiler));
  SUCCEEDS(wavejit_compile_many(compiler, requests, 2, futures));
  SUCCEEDS(wavejit_compile_async(compiler, ir, strlen(ir), target, &futures[2]));
  FAILS(wavejit_future_get(futures[1], &code), "parse", ":2:");
  for (int i = 0; i < 3; i += 2) {
    SUCCEEDS(wavejit_future_get(futures[i], &code));
    CHECK(wavejit_future_ready(futures[i]) && strstr(wavejit_code_json(code), "gfx90a") != NULL);
    wavejit_code_free(code);
  }
  for (int i = 0; i < 3; ++i) wavejit_future_free(futures[i]);

  SUCCEEDS(wavejit_compile_bundle(compiler, ir, strlen(ir), archs, NULL, &made));
  SUCCEEDS(wavejit_bundle_open(wavejit_bundle_bytes(made), wavejit_bundle_size(made), &opened));
  FAILS(wavejit_bundle_select(opened, "gfx90a", &code), "device", "gfx942");
  SUCCEEDS(wavejit_bundle_select(opened, "gfx1100", &code));
  CHECK(wavejit_code_kernel(code, 0)->wave_size == 32);
  wavejit_code_free(code);
  wavejit_bundle_free(opened);
  wavejit_bundle_free(made);
  wavejit_compiler_free(compiler);
}

static void uses_streams_and_prepared_launches(void) {
  const char* cpu[] = {"device=cpu", "cache=false", NULL};
  wavejit_jit* jit;
  wavejit_module* module;
  wavejit_kernel* kernel;
  wavejit_stream* stream;
  wavejit_event* events[2];
  wavejit_buffer* buffers[3];
  wavejit_prepared* prepared;
  int32_t values[64];
  int32_t first = 5;
  SUCCEEDS(wavejit_jit_create(cpu, &jit));
  SUCCEEDS(wavejit_load(jit, ir, strlen(ir), NULL, &module));
  SUCCEEDS(wavejit_module_kernel(module, "count", &kernel));
  SUCCEEDS(wavejit_stream_create(jit, &stream));
  SUCCEEDS(wavejit_stream_allocate(stream, sizeof values, &buffers[0]));
  SUCCEEDS(wavejit_allocate_pinned(jit, sizeof values, &buffers[1]));
  SUCCEEDS(wavejit_adopt(jit, values, sizeof values, &buffers[2]));
  SUCCEEDS(wavejit_stream_record(stream, &events[0]));

  wavejit_launch_config options = {{1, 1, 1}, {64, 1, 1}, 0, stream, 0, 1, 0};
  const wavejit_argument arguments[] = {{WAVEJIT_BUFFER, buffers[0], 0},
                                        {WAVEJIT_VALUE, &first, sizeof first}};
  SUCCEEDS(wavejit_prepare(kernel, &options, arguments, 2, &prepared));
  first = 7;
  SUCCEEDS(wavejit_prepared_set_argument(prepared, 1, &arguments[1]));
  SUCCEEDS(wavejit_prepared_launch(prepared, NULL));
  SUCCEEDS(wavejit_stream_copy(stream, buffers[2], buffers[0]));

  const struct {
    void* out;
    int32_t first;
  } packed = {wavejit_buffer_data(buffers[1]), 9};
  FAILS(wavejit_launch_packed(kernel, &options, &packed, 8), "launch", "12");
  SUCCEEDS(wavejit_launch_packed(kernel, &options, &packed, sizeof packed));
  SUCCEEDS(wavejit_stream_record(stream, &events[1]));
  double milliseconds = -1;
  SUCCEEDS(wavejit_event_since(events[1], events[0], &milliseconds));
  CHECK(milliseconds >= 0);
  for (int i = 0; i < 64; ++i) CHECK(values[i] == 7 + i && ((int32_t*)packed.out)[i] == 9 + i);

  uint64_t most = 0;
  SUCCEEDS(wavejit_resident_workgroups(kernel, &options, &most));
  options.grid[0] = (uint32_t)most + 1;
  FAILS(wavejit_launch(kernel, &options, arguments, 2), "launch", "cooperative");

  wavejit_jit_free(jit);
  wavejit_module_free(module);
  wavejit_kernel_free(kernel);
  wavejit_stream_free(stream);
  wavejit_prepared_free(prepared);
  for (int i = 0; i < 2; ++i) wavejit_event_free(events[i]);
  for (int i = 0; i < 3; ++i) wavejit_buffer_free(buffers[i]);
}

static void profiles(void) {
  const char* options[] = {"profile=true", "cache=false", NULL};
  wavejit_jit* jit;
  wavejit_module* module;
  wavejit_kernel* kernel;
  wavejit_profile* profile;
  int32_t values[64];
  const int32_t first = 1;
  SUCCEEDS(wavejit_jit_create(options, &jit));
  SUCCEEDS(wavejit_load(jit, ir, strlen(ir), NULL, &module));
  SUCCEEDS(wavejit_module_kernel(module, "count", &kernel));
  const wavejit_launch_config config = {{1, 1, 1}, {64, 1, 1}, 0, NULL, 0, 0, 0};
  const wavejit_argument arguments[] = {{WAVEJIT_HOST, values, sizeof values},
                                        {WAVEJIT_VALUE, &first, sizeof first}};
  SUCCEEDS(wavejit_launch(kernel, &config, arguments, 2));
  SUCCEEDS(wavejit_take_profile(jit, &profile));
  CHECK(strstr(wavejit_profile_json(profile), "\"kernel\": \"count\"") != NULL);
  CHECK(strstr(wavejit_profile_table(profile), "count") != NULL);
  CHECK(strstr(wavejit_profile_html(profile), "<h2>count</h2>") != NULL);

  wavejit_profile_free(profile);
  wavejit_kernel_free(kernel);
  wavejit_module_free(module);
  wavejit_jit_free(jit);
}

static void tells_of_targets(void) {
  const char* options[] = {"device=gcn", "arch=gfx90a:xnack-", NULL};
  const wavejit_target* target;
  const wavejit_target* own;
  wavejit_jit* jit;
  size_t count = 0;
  while (wavejit_target_at(count)) ++count;
  CHECK(count > 45);
  FAILS(wavejit_target_find("gfx9999", &target), "option", "gfx9999");
  SUCCEEDS(wavejit_target_find("gfx90a", &target));
  CHECK(target->wave_sizes[0] == 64 && target->wave_sizes[1] == 0 && target->lds_bytes == 65536);
  CHECK(strstr(target->data_layout, "-A5-") && strcmp(target->features[0], "16-bit-insts") == 0);
  SUCCEEDS(wavejit_jit_create(options, &jit));
  SUCCEEDS(wavejit_jit_target(jit, &own));
  CHECK(own == target && strcmp(wavejit_jit_arch(jit), "gfx90a:xnack-") == 0);
  CHECK(strcmp(wavejit_jit_device(jit), "gcn") == 0);
  wavejit_jit_free(jit);
}

typedef struct {
  int lines_on_the_kernel;
  char printed[256];
} Heard;

static void hear_log(void* context, int level, const char* message) {
  if (level == WAVEJIT_LOG_INFO && strstr(message, "greet"))
    ++((Heard*)context)->lines_on_the_kernel;
}

static void hear_print(void* context, const char* text, size_t size) {
  strncat(((Heard*)context)->printed, text, size);
}

static void calls_back_links_from_memory_and_disassembles(void) {
  static const char greeter[] = "declare void @say(i32)\n"
                                "define amdgpu_kernel void @greet() {\n"
                                "  %i = call i32 @llvm.amdgcn.workitem.id.x()\n"
                                "  call void @say(i32 %i)\n"
                                "  ret void\n"
                                "}\n";
  static const char library[] = "@text = private constant [3 x i8] c\"%d\\00\"\n"
                                "declare i32 @printf(ptr, ...)\n"
                                "define void @say(i32 %i) {\n"
                                "  call i32 (ptr, ...) @printf(ptr @text, i32 %i)\n"
                                "  ret void\n"
                                "}\n";
  const char* options[] = {"device=cpu", "log=info", "cache=false", NULL};
  const char* linked[] = {"link=speech", NULL};
  const wavejit_launch_config config = {.grid = {1, 1, 1}, .block = {8, 1, 1}};
  Heard heard = {0, ""};
  const wavejit_callbacks callbacks = {&heard, hear_log, hear_print};
  wavejit_jit* jit;
  wavejit_module* module;
  wavejit_kernel* kernel;
  wavejit_code* code;
  wavejit_code* read_back;
  wavejit_text* text;
  SUCCEEDS(wavejit_jit_create_with(options, &callbacks, &jit));
  FAILS(wavejit_load(jit, greeter, strlen(greeter), linked, &module), "io", "speech");
  SUCCEEDS(
      wavejit_compiler_add_library(wavejit_jit_compiler(jit), "speech", library, strlen(library)));
  SUCCEEDS(wavejit_load(jit, greeter, strlen(greeter), linked, &module));
  SUCCEEDS(wavejit_module_kernel(module, wavejit_module_kernel_name(module, 0), &kernel));
  CHECK(!wavejit_module_kernel_name(module, 1) && !wavejit_kernel_handle(kernel));
  SUCCEEDS(wavejit_launch(kernel, &config, NULL, 0));
  CHECK(heard.lines_on_the_kernel > 0 && strcmp(heard.printed, "01234567") == 0);

  SUCCEEDS(wavejit_module_code(module, &code));
  SUCCEEDS(wavejit_code_open(wavejit_code_bytes(code), wavejit_code_size(code), &read_back));
  CHECK(strcmp(wavejit_code_arch(read_back), "gfx942") == 0);
  FAILS(wavejit_disassemble(read_back, "absent", &text), "option", "'absent'");
  SUCCEEDS(wavejit_disassemble(read_back, NULL, &text));
  CHECK(strstr(wavejit_text_data(text), "s_endpgm") != NULL);
  wavejit_text_free(text);
  SUCCEEDS(wavejit_code_table(code, &text));
  CHECK(strstr(wavejit_text_data(text), "greet") != NULL);
  wavejit_text_free(text);

  wavejit_code_free(read_back);
  wavejit_code_free(code);
  wavejit_kernel_free(kernel);
  wavejit_module_free(module);
  wavejit_jit_free(jit);
}

int main(void) {
  tells_of_targets();
  calls_back_links_from_memory_and_disassembles();
  compiles_and_reports();
  loads_and_launches();
  compiles_in_the_background_and_bundles();
  uses_streams_and_prepared_launches();
  profiles();
  return 0;
}
