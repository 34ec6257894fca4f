/* The shortest program: two answers from two arrays. */
#include <stdio.h>
#include <tally.h>

int main(void) {
  double x[] = {1, 2, 4, 8}, w[] = {4, 2, 1, 1}, out[2];
  const char *plan = "centre = mean(x, w); width = std(x, w)";
  tally_error error;
  if (tally_compute(plan, 4, TALLY_VIEWS({"x", x}, {"w", w}), NULL, out, 2, &error)) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  printf("centre %g, width %g\n", out[0], out[1]);
}
