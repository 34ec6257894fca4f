/* Choosing a target. Each test is a process, so it may change the environment. */
#include "tools/sweep.h"

#include <stdlib.h>

TEST_SUITE(targets);

static const char *chosen(const char *target) {
  return test_info(test_context_on(target, NULL)).target;
}

static void expect_refused(const char *target, tally_status status, const char *cause) {
  tally_context *context = NULL;
  test_note("target \"%s\"", target);
  EXPECT_ERROR(tally_context_create(target, NULL, &context, &error), status, cause);
  cr_expect_null(context);
}

static void forget_environment(void) {
  unsetenv("TALLY_TARGET");
  unsetenv("OMP_TARGET_OFFLOAD");
}

Test(targets, the_target_under_test_really_runs) {
  tally_context *context = test_context(NULL);
  EXPECT_INTEGER(test_run(test_table_create(context, "x", many_elements()), "n = count(x == 0)"),
                 "n", many_elements());
  const tally_context_info info = test_info(context);
  const tally_statistics statistics = test_statistics(context);
  cr_expect_str_eq(info.fallback, "");
  cr_expect_eq(info.device[0] == '\0', test_on_cpu());
  cr_expect_eq(info.memory, test_on_cpu() ? TALLY_HOST : TALLY_DEVICE);
  cr_expect_eq(statistics.device_calls, !test_on_cpu());
  if (test_on_cpu())
    cr_expect_eq(statistics.teams, 1);
  else
    cr_expect(statistics.teams > 1 && statistics.threads >= 32,
              "%" PRId64 " teams of %" PRId64 " threads would hide races", statistics.teams,
              statistics.threads);
}

Test(targets, a_list_takes_the_first_usable_and_says_why, .init = forget_environment) {
  const char *target = test_info(test_context(NULL)).target;
  cr_expect_str_eq(chosen(test_format("%s,cpu", target)), target);
  cr_expect_str_eq(chosen("cpu,gpu"), "cpu");
  const tally_context_info info =
      test_info(test_context_on(test_format("gpu:999,%s", target), NULL));
  cr_expect_str_eq(info.target, target);
  cr_expect(strstr(info.fallback, "gpu:999"), "%s", info.fallback);
  expect_refused("gpu:999", TALLY_ERROR_TARGET, "gpu");
  expect_refused("gpu:998,gpu:999", TALLY_ERROR_TARGET, "gpu:998");
}

Test(targets, unknown_names_are_refused_even_after_a_usable_one) {
  const char *names[] = {"abacus", "cpu:1", "gpu:", "gpu:-1", "gpu:1x", "gpu:99999999999999999999",
                         "cpux"};
  for (int n = 0; n < COUNT_OF(names); n++) {
    expect_refused(names[n], TALLY_ERROR_ARGUMENT, names[n]);
    expect_refused(test_format("cpu,%s", names[n]), TALLY_ERROR_ARGUMENT, names[n]);
  }
  expect_refused("cpu,,gpu", TALLY_ERROR_ARGUMENT, "target");
  expect_refused(test_format("x%09999d", 0), TALLY_ERROR_ARGUMENT, "target");
}

Test(targets, auto_follows_tally_target, .init = forget_environment) {
  const char *target = test_info(test_context(NULL)).target;
  setenv("TALLY_TARGET", test_format("gpu:999,%s", target), 1);
  cr_expect_str_eq(chosen("auto"), target);
  cr_expect_str_eq(chosen(NULL), target);
  cr_expect_str_eq(chosen("cpu"), "cpu");
  test_table *table = test_table_create(test_context_on("auto", NULL), "x", 10);
  table->on_host = true; /* test_run checks that it is streamed to the device all the same */
  EXPECT_INTEGER(test_run(table, "n = count(x == 0)"), "n", 10);
  setenv("TALLY_TARGET", "abacus", 1);
  expect_refused("auto", TALLY_ERROR_ARGUMENT, "abacus");
  setenv("TALLY_TARGET", "gpu:999", 1);
  expect_refused("auto", TALLY_ERROR_TARGET, "gpu");
}

Test(targets, auto_leaves_host_data_to_the_cpu, .init = forget_environment) {
  test_table *table = test_table_create(test_context_on("auto", NULL), "x", 10);
  const tally_context_info info = test_info(table->context);
  cr_expect_str_eq(info.target, chosen("gpu,cpu"));
  cr_expect_eq(strcmp(info.target, "cpu") == 0, info.fallback[0] != '\0');
  table->on_host = true;
  tally_result *result = test_result(test_plan(table->schema, "n = count(x == 0)"));
  ASSERT_OK(tally_reduce(table->context, test_table_blocks(table), NULL, result, &error));
  EXPECT_INTEGER(result, "n", 10);
  cr_expect_eq(test_statistics(table->context).device_calls, 0);
}

Test(targets, disabled_offload_leaves_the_cpu, .init = forget_environment) {
  setenv("OMP_TARGET_OFFLOAD", "DISABLED", 1);
  const tally_context_info info = test_info(test_context_on("auto", NULL));
  cr_expect_str_eq(info.target, "cpu");
  cr_expect_str_neq(info.fallback, "");
  expect_refused("gpu", TALLY_ERROR_TARGET, "");
  expect_refused("emu", TALLY_ERROR_TARGET, test_on_emu() ? "OMP_TARGET_OFFLOAD" : "");
}

Test(targets, mandatory_offload_forbids_the_fallback, .init = forget_environment) {
  setenv("OMP_TARGET_OFFLOAD", "mandatory", 1);
  expect_refused("gpu:999,cpu", TALLY_ERROR_TARGET, "mandatory");
  cr_expect_str_eq(chosen("cpu"), "cpu");
  tally_context *context = NULL;
  if (tally_context_create("auto", NULL, &context, NULL) == TALLY_OK)
    cr_expect_str_neq(test_info(context).target, "cpu");
  tally_context_destroy(context);
}

Test(targets, the_cpu_takes_shared_memory_and_refuses_device_memory) {
  tally_context *context = test_context_on("cpu", NULL);
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  const tally_block block = {.extent = {1}, .views = &(tally_view){&(const double){5}}};
  tally_blocks *shared = test_blocks(schema, TALLY_SHARED),
               *device = test_blocks(schema, TALLY_DEVICE);
  test_add_block(shared, &block);
  test_add_block(device, &block);
  tally_result *result = test_reduced(context, test_plan(schema, "a = sum(x)"), shared, NULL);
  EXPECT_ERROR(tally_reduce(context, device, NULL, result, &error), TALLY_ERROR_TARGET, "device");
  EXPECT_REAL(result, "a", 5);
}

Test(targets, the_instruction_set_comes_from_the_option_then_the_environment) {
  setenv("TALLY_ISA", "baseline", 1);
  cr_expect_str_eq(test_info(test_context_on("cpu", NULL)).isa, "baseline");
  setenv("TALLY_ISA", "mmx", 1);
  expect_refused("cpu", TALLY_ERROR_ARGUMENT, "mmx");
  cr_expect_str_eq(
      test_info(test_context_on("cpu", &(tally_context_options){.isa = "baseline"})).isa,
      "baseline");
}

Test(targets, the_default_instruction_set_is_the_widest_that_is_accepted) {
  unsetenv("TALLY_ISA");
  const char *names[] = {"baseline", "avx2", "avx512"}, *widest = "none";
  for (int n = 0; n < COUNT_OF(names); n++) {
    const tally_context_options options = {.isa = names[n]};
    tally_context *context = NULL;
    if (test_machine_has(names[n]))
      widest = test_info(test_context_on("cpu", &options)).isa;
    else
      EXPECT_ERROR(tally_context_create("cpu", &options, &context, &error), TALLY_ERROR_TARGET,
                   names[n]);
  }
  cr_expect_str_eq(test_info(test_context_on("cpu", NULL)).isa, widest);
}
