/* A program into which stand_ins/unversioned.c is linked, as a static OpenMP runtime would be. */
#include "node.h"

TEST_SUITE(linked_runtime);

Test(linked_runtime, it_captures_nothing) {
  node_with(1);
  tally_context *context = NULL;
  EXPECT_ERROR(tally_context_create("emu", NULL, &context, &error), TALLY_ERROR_TARGET,
               "emu's kernels would call it");
  const double *x = array_on(0, ON_DEVICE);
  cr_expect_eq(sum_of(context_on("gpu"), TALLY_DEVICE, x, x), 30);
}
