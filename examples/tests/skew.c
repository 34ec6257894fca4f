/* Linked into a copy of the demo, this makes one output slightly wrong on emu, to show that the
 * demo notices. */
#include <stdbool.h>
#include <string.h>
#include <tally.h>

/* The linker's --wrap option decides the assembler names. */
__typeof__(tally_context_create) real_create __asm__("__real_tally_context_create");
__typeof__(tally_context_create) noted_create __asm__("__wrap_tally_context_create");
__typeof__(tally_result_real) real_read __asm__("__real_tally_result_real");
__typeof__(tally_result_real) skewed_read __asm__("__wrap_tally_result_real");

static bool on_emu;

tally_status noted_create(const char *target, const tally_context_options *options,
                          tally_context **context, tally_error *error) {
  on_emu = strcmp(target, "emu") == 0;
  return real_create(target, options, context, error);
}

tally_status skewed_read(tally_result *result, const char *name, double *value,
                         tally_error *error) {
  const tally_status status = real_read(result, name, value, error);
  if (status == TALLY_OK && on_emu && strcmp(name, "sigma_x") == 0) *value *= 1 + 1e-8;
  return status;
}
