#include "language/revisions.h"

#include <stdio.h>
#include <string.h>

/* A revision may use further reductions, which then start empty in a migrated result. It must keep
 * the earlier ones, in their order. */
static const struct {
  const char *now, *then;
} revisions[] = {{"if(norm1 > 0 and sum(u^2) < 1e-300, 0 / 0, sqrt(sum(u^2)))", "sqrt(sum(u^2))"},
                 {"if(volume_norm1 > 0 and sum(u^2 * dv) < 1e-300 * max(volume, 1),\n"
                  "                  0 / 0, sqrt(sum(u^2 * dv)))",
                  "sqrt(sum(u^2 * dv))"}};

const char *tally_text_of_format_1(tally_compiler *compiler, const char *text) {
  const char *revised = text;
  for (size_t r = 0; r < sizeof revisions / sizeof *revisions; r++) {
    const char *found = strstr(text, revisions[r].now);
    if (!found) continue;
    const size_t size = strlen(text) + strlen(revisions[r].then) + 1;
    char *earlier = TALLY_SCRATCH(compiler, char, size);
    snprintf(earlier, size, "%.*s%s%s", (int)(found - text), text, revisions[r].then,
             found + strlen(revisions[r].now));
    text = earlier;
  }
  return text == revised ? NULL : text;
}
