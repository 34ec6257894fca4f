/* A child cannot use its parent's GPU. It is told so, and keeps the CPU. */
#include "../../suite/tools/calls.h"
#include "node.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

TEST_SUITE(forks);

/* Criterion's own checks do not work in a child. */
#define CHILD_EXPECTS(condition) child_expects(condition, #condition)
#define CHILD_IS_REFUSED(call)                                                                     \
  child_expects((call) == TALLY_ERROR_TARGET && strstr(failure.message, "was forked"), #call)

static tally_error failure;

static void child_expects(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "in the child: %s (last error: %s)\n", what, failure.message);
  _exit(1);
}

/* In the parent, it waits for the child to succeed. */
static bool is_child(void) {
  const pid_t child = fork();
  if (child == 0) return true;
  int status = 0;
  cr_assert_eq(waitpid(child, &status, 0), child);
  cr_expect_eq(status, 0);
  return false;
}

static void refuses_every_call(const char *target) {
  node_with(2);
  tally_context *context = context_on(target);
  const int kinds = test_call_kinds();
  test_call **calls = (test_call **)test_array(kinds, sizeof(test_call *));
  for (int kind = 0; kind < kinds; kind++) calls[kind] = test_call_create(context, kind, false);
  ASSERT_OK(test_call_make(calls[0], &error));
  double value = 0;
  void *memory = test_upload(context, &value, sizeof value);
  if (is_child()) {
    for (int kind = 0; kind < kinds; kind++)
      CHILD_IS_REFUSED(test_call_make(calls[kind], &failure));
    CHILD_IS_REFUSED(tally_allocate(context, 8, &(void *){NULL}, &failure));
    CHILD_IS_REFUSED(tally_copy_in(context, memory, &value, sizeof value, &failure));
    CHILD_IS_REFUSED(tally_copy_out(context, &value, memory, sizeof value, &failure));
    CHILD_IS_REFUSED(tally_locate(context, memory, &(int32_t){0}, &failure));
    tally_free(context, memory);
    tally_context_trim(context);
    tally_context_destroy(context);
    _exit(0);
  }
  ASSERT_OK(test_call_make(calls[0], &error));
}

Test(forks, a_parents_gpu_context_refuses_every_call) { refuses_every_call("gpu"); }
Test(forks, so_does_auto_on_device_memory) { refuses_every_call("auto"); }
Test(forks, so_does_emu) { refuses_every_call("emu"); }

Test(forks, a_new_context_falls_back_with_the_reason) {
  node_with(1);
  context_on("gpu");
  if (!is_child()) return;
  tally_context *context = NULL;
  tally_context_info info;
  CHILD_IS_REFUSED(tally_context_create("gpu", NULL, &context, &failure));
  CHILD_EXPECTS(!tally_context_create("auto", NULL, &context, &failure));
  CHILD_EXPECTS(!tally_context_describe(context, &info, &failure));
  CHILD_EXPECTS(!strcmp(info.target, "cpu") && strstr(info.fallback, "was forked"));
  _exit(0);
}

Test(forks, auto_keeps_what_the_cpu_can_do) {
  node_with(1);
  tally_context *used = context_on("auto"), *unused = context_on("auto");
  const double *x = test_upload(used, &(double){1}, sizeof(double));
  test_call *on_host = test_call_create(used, 0, true);
  if (!is_child()) return;
  void *memory = NULL;
  CHILD_EXPECTS(!test_call_make(on_host, &failure));
  CHILD_EXPECTS(!tally_allocate(unused, 8, &memory, &failure));
  CHILD_EXPECTS(!tally_copy_in(unused, memory, &(double){1}, 8, &failure));
  CHILD_IS_REFUSED(tally_copy_out(unused, memory, x, 8, &failure));
  _exit(0);
}

Test(forks, the_cpu_is_refused_shared_memory) {
  node_with(1);
  tally_context *context = context_on("auto"), *cpu = context_on("cpu");
  const double *x = array_on(0, MANAGED);
  if (!is_child()) return;
  CHILD_IS_REFUSED(try_sum(context, TALLY_SHARED, x, x, NULL, &failure));
  CHILD_IS_REFUSED(try_sum(cpu, TALLY_SHARED, x, x, NULL, &failure));
  _exit(0);
}

Test(forks, the_child_of_a_parent_that_kept_to_the_cpu_has_the_gpu) {
  node_with(1);
  context_on("cpu");
  if (!is_child()) return;
  CHILD_EXPECTS(!tally_context_create("gpu", NULL, &(tally_context *){NULL}, &failure));
  _exit(0);
}

Test(forks, the_applications_own_use_of_cuda_is_named) {
  node_with(1);
  choose_gpu(0);
  if (!is_child()) return;
  CHILD_EXPECTS(tally_context_create("gpu", NULL, &(tally_context *){NULL}, &failure) &&
                strstr(failure.message, "child forked after its parent had used CUDA"));
  _exit(0);
}
