/* Linked into a copy of the demo, this makes one output slightly wrong on emu, to show that the
 * demo notices. */
#include <stdbool.h>
#include <string.h>
#include <tally.h>

/* The linker's --wrap option decides the assembler names. */
__typeof__(tally_context_create) real_create __asm__("__real_tally_context_create");
__typeof__(tally_context_create) noted_create __asm__("__wrap_tally_context_create");
__typeof__(tally_result_read) real_read __asm__("__real_tally_result_read");
__typeof__(tally_result_read) skewed_read __asm__("__wrap_tally_result_read");

static bool on_emu;

tally_status noted_create(const char *target, const tally_context_options *options,
                          tally_context **context, tally_error *error) {
  on_emu = strcmp(target, "emu") == 0;
  return real_create(target, options, context, error);
}

tally_status skewed_read(tally_result *result, const char *name, const tally_array *array,
                         tally_error *error) {
  const tally_status status = real_read(result, name, array, error);
  if (status == TALLY_OK && on_emu && strcmp(name, "sigma_x") == 0)
    *(double *)array->data *= 1 + 1e-8;
  return status;
}
