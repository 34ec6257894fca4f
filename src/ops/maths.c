/* The CPU's elementary functions of one value. */
#include "ops/maths.h"

#include "ops/sine.h"

#include <sleef.h>

/* SLEEF's two-lane functions use fused multiply-adds if the processor has them, and so agree with
 * whichever wider ones it can run. Its scalar functions are other algorithms. */
typedef double pair __attribute__((vector_size(16)));

#define FROM_SLEEF(op, function, arity, accuracy, exceptions)                                      \
  double tally_maths_##function(TALLY_FIRST_##arity(double a, double b)) {                         \
    double r = 0;                                                                                  \
    if (!(exceptions))                                                                             \
      r = Sleef_##function##d2##accuracy(TALLY_FIRST_##arity(((pair){a, a}), ((pair){b, b})))[0];  \
    return (exceptions) ? function(TALLY_FIRST_##arity(a, b)) : r;                                 \
  }
TALLY_SLEEF_OPS(FROM_SLEEF)

double tally_maths_sin(double a) {
  return fabs(a) > TALLY_LARGEST_ANGLE ? sin(a) : tally_sine_of(tally_angle_of(a, false));
}

double tally_maths_cos(double a) {
  return fabs(a) > TALLY_LARGEST_ANGLE ? cos(a) : tally_sine_of(tally_angle_of(a, true));
}
