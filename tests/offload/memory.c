/* Memory that Tally allocates, and memory that it did not. */
#include "compare.h"

#include "offload/build.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

TEST_SUITE(device_memory);

enum { COUNT = 1000, BYTES = COUNT * 8, TOTAL = COUNT * (COUNT - 1) / 2 };

static double *ramp(double *values) {
  for (int i = 0; i < COUNT; i++) values[i] = i;
  return values;
}

static tally_status sum_view(tally_context *context, tally_memory memory, tally_view view,
                             int64_t count, tally_error *error) {
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, memory);
  test_add_block(blocks, &(tally_block){{count}, .id = 7, .views = &view});
  tally_result *result = test_result(test_plan(schema, "s = sum(x)"));
  const tally_status status = tally_reduce(context, blocks, NULL, result, error);
  EXPECT_REAL(result, "s", status == TALLY_OK ? TOTAL : 0);
  cr_expect_eq(test_statistics(context).bytes_streamed, 0);
  return status;
}

/* The application's own calls to the OpenMP runtime, which the context has loaded. */
static void *runtime_function(const char *name) {
  void *runtime = dlopen(TALLY_OFFLOAD_RUNTIME, RTLD_NOW | RTLD_NOLOAD);
  if (!runtime) cr_skip_test("a sanitized emu has no offload runtime");
  void *function = dlsym(runtime, name);
  cr_assert_not_null(function, "%s", name);
  return function;
}

static int device_number(const tally_context *context) {
  const char *colon = strchr(test_info(context).target, ':');
  return colon ? (int)strtol(colon + 1, NULL, 10) : 0;
}

Test(device_memory, that_of_omp_target_alloc_is_used_in_place) {
  tally_context *context = device_context((tally_context_options){0});
  void *(*allocate)(size_t, int) = runtime_function("omp_target_alloc");
  void (*release)(void *, int) = runtime_function("omp_target_free");
  void *memory = allocate(BYTES, device_number(context));
  ASSERT_OK(tally_copy_in(context, memory, ramp(test_array(COUNT, 8)), BYTES, &error));
  ASSERT_OK(sum_view(context, TALLY_DEVICE, (tally_view){memory}, COUNT, &error));
  release(memory, device_number(context));
}

Test(device_memory, that_of_another_context_is_used_in_place) {
  tally_context *context = device_context((tally_context_options){0});
  tally_context *other = device_context((tally_context_options){0});
  const tally_view view = {test_upload(other, ramp(test_array(COUNT, 8)), BYTES)};
  ASSERT_OK(sum_view(context, TALLY_DEVICE, view, COUNT, &error));
}

Test(device_memory, managed_and_pinned_memory_serve_the_device_and_the_cpu) {
  tally_context *context = device_context((tally_context_options){0});
  const char *kinds[] = {"shared", "host"};
  for (int k = 0; k < COUNT_OF(kinds); k++) {
    void *(*allocate)(size_t, int) =
        runtime_function(test_format("llvm_omp_target_alloc_%s", kinds[k]));
    void (*release)(void *, int) =
        runtime_function(test_format("llvm_omp_target_free_%s", kinds[k]));
    double *memory = allocate(BYTES, device_number(context));
    cr_assert_not_null(memory);
    const tally_view view = {ramp(memory)};
    ASSERT_OK(sum_view(context, TALLY_SHARED, view, COUNT, &error));
    ASSERT_OK(sum_view(test_context_on("cpu", NULL), TALLY_SHARED, view, COUNT, &error));
    release(memory, device_number(context));
  }
}

Test(device_memory, a_view_or_a_copy_that_leaves_its_allocation_is_refused) {
  tally_context *context = device_context((tally_context_options){0});
  double *host = ramp(test_array(COUNT + 1, 8));
  double *memory = test_upload(context, host, BYTES);
  const int64_t backwards = -8;
  EXPECT_ERROR(sum_view(context, TALLY_DEVICE, (tally_view){memory}, COUNT + 1, &error),
               TALLY_ERROR_ARGUMENT, "column 'x' of the block with id 7 reaches outside");
  EXPECT_ERROR(sum_view(context, TALLY_DEVICE, (tally_view){memory + 1, &backwards}, 3, &error),
               TALLY_ERROR_ARGUMENT, "outside its allocation");
  EXPECT_ERROR(tally_copy_in(context, memory + 1, host, BYTES, &error), TALLY_ERROR_ARGUMENT,
               "outside its allocation");
  EXPECT_ERROR(tally_copy_out(context, host, memory, BYTES + 1, &error), TALLY_ERROR_ARGUMENT,
               "outside its allocation");
  const tally_view whole = {memory + COUNT - 1, &backwards};
  ASSERT_OK(sum_view(context, TALLY_DEVICE, whole, COUNT, &error));
}

Test(device_memory, more_than_the_device_has_is_an_error) {
  tally_context *context = device_context((tally_context_options){0});
  const int64_t sizes[] = {INT64_C(1) << 60, INT64_MAX};
  for (int s = 0; s < COUNT_OF(sizes); s++) {
    void *memory = NULL;
    EXPECT_ERROR(tally_allocate(context, sizes[s], &memory, &error), TALLY_ERROR_MEMORY,
                 test_info(context).target);
    cr_expect_null(memory);
  }
  const tally_view view = {test_upload(context, ramp(test_array(COUNT, 8)), BYTES)};
  ASSERT_OK(sum_view(context, TALLY_DEVICE, view, COUNT, &error));
}

static int count_files_left(struct dl_phdr_info *library, size_t size, void *count) {
  (void)size;
  *(int *)count += strstr(library->dlpi_name, "/tmpfile_") && access(library->dlpi_name, F_OK) == 0;
  return 0;
}

/* LLVM loads emu's kernels from a temporary file. */
Test(device_memory, a_call_leaves_no_temporary_file) {
  test_run(test_table_create(device_context((tally_context_options){0}), "x", COUNT), "s = sum(x)");
  int count = 0;
  dl_iterate_phdr(count_files_left, &count);
  cr_expect_eq(count, 0);
}
