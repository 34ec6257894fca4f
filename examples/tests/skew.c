/* Linked into a copy of the demo, this makes one output slightly wrong on every target but the
 * first, to show that the demo notices. */
#include <string.h>
#include <tally.h>

/* The linker's --wrap option decides the assembler names. */
__typeof__(tally_result_create) real_create __asm__("__real_tally_result_create");
__typeof__(tally_result_create) counted_create __asm__("__wrap_tally_result_create");
__typeof__(tally_result_real) real_read __asm__("__real_tally_result_real");
__typeof__(tally_result_real) skewed_read __asm__("__wrap_tally_result_real");

static int results; /* the demo makes one for each target */

tally_status counted_create(const tally_plan *plan, tally_result **result, tally_error *error) {
  results++;
  return real_create(plan, result, error);
}

tally_status skewed_read(tally_result *result, const char *name, double *value,
                         tally_error *error) {
  const tally_status status = real_read(result, name, value, error);
  if (status == TALLY_OK && results > 1 && strcmp(name, "sigma_x") == 0) *value *= 1 + 1e-8;
  return status;
}
