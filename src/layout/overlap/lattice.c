/* The exact test for overlap. It looks for indices that give two views the same address, by a
 * depth-first search from the longest stride to the shortest. */
#include "layout/overlap/lattice.h"

#include "layout/nest.h"

/* Slices of one array take one or two trials for each dimension. This many take about 10 ms. */
enum { MOST_TRIALS = 1 << 20 };

static void insert_axis(tally_lattice_axis *axes, int32_t *count, tally_lattice_axis axis) {
  int32_t at = (*count)++;
  for (; at > 0 && axes[at - 1].stride < axis.stride; at--) axes[at] = axes[at - 1];
  axes[at] = axis;
}

tally_lattice tally_lattice_of(const char *data, int size, int ndims, const int64_t *extent,
                               const int64_t *strides) {
  tally_lattice lattice = {(uintptr_t)data, size};
  for (int d = 0; d < ndims; d++) {
    if (extent[d] == 1) continue;
    const tally_lattice_axis axis = {tally_stride_distance(strides[d]), extent[d] - 1};
    if (strides[d] < 0) lattice.lowest -= axis.stride * axis.steps;
    insert_axis(lattice.axes, &lattice.naxes, axis);
  }
  return lattice;
}

static uint64_t remainder_of(uint64_t x, uint64_t modulus) {
  return modulus == 0 || x < modulus ? x : x % modulus;
}

tally_interval tally_lattice_projection(const tally_lattice *lattice, uint64_t modulus) {
  const uint64_t first = remainder_of(lattice->lowest, modulus);
  uint64_t last = first + lattice->size - 1;
  for (int32_t r = 0; r < lattice->naxes; r++)
    last += remainder_of(lattice->axes[r].stride, modulus) * lattice->axes[r].steps;
  return modulus && last >= modulus ? (tally_interval){0, modulus - 1}
                                    : (tally_interval){first, last};
}

/* The question that the search answers: does some choice of one offset from each axis add up to
 * between target - slack and target? The slack allows for elements that overlap only in part. */
typedef struct equation {
  int32_t naxes;
  tally_lattice_axis axes[2 * TALLY_MAX_DIMS];
  /* Entry r describes the axes from r on: the largest sum of their offsets, and the greatest common
   * divisor of their strides. Both prune the search. */
  uint64_t reach[2 * TALLY_MAX_DIMS + 1], divisor[2 * TALLY_MAX_DIMS + 1];
  uint64_t slack;
  int32_t trials;
} equation;

static uint64_t common_divisor(uint64_t a, uint64_t b) {
  while (b) {
    const uint64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

static void add_axes(equation *e, const tally_lattice *lattice) {
  for (const tally_lattice_axis *axis = lattice->axes; axis < lattice->axes + lattice->naxes;
       axis++) {
    int32_t same = 0;
    while (same < e->naxes && e->axes[same].stride != axis->stride) same++;
    if (same < e->naxes)
      e->axes[same].steps += axis->steps;
    else if (axis->stride)
      insert_axis(e->axes, &e->naxes, *axis);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): it goes one level deep for each axis
static tally_verdict solve(equation *e, int32_t first, uint64_t target) {
  if (target <= e->slack) return TALLY_MEET;
  if (first == e->naxes || target % e->divisor[first] > e->slack) return TALLY_APART;
  const tally_lattice_axis axis = e->axes[first];
  const uint64_t most = target / axis.stride < axis.steps ? target / axis.stride : axis.steps;
  for (uint64_t taken = most + 1; taken-- > 0;) {
    const uint64_t rest = target - taken * axis.stride;
    if (rest > e->slack && rest - e->slack > e->reach[first + 1]) break;
    if (++e->trials > MOST_TRIALS) return TALLY_UNDECIDED;
    const tally_verdict verdict = solve(e, first + 1, rest);
    if (verdict != TALLY_APART) return verdict;
  }
  return TALLY_APART;
}

/* A byte is in both if it can be reached upwards from a's first and downwards from b's last. */
tally_verdict tally_lattices_meet(const tally_lattice *a, const tally_lattice *b) {
  const tally_interval of_a = tally_lattice_projection(a, 0);
  const tally_interval of_b = tally_lattice_projection(b, 0);
  if (of_a.last < of_b.first || of_b.last < of_a.first) return TALLY_APART;
  equation e = {.slack = a->size + b->size - 2};
  add_axes(&e, a);
  add_axes(&e, b);
  for (int32_t r = e.naxes - 1; r >= 0; r--) {
    e.reach[r] = e.reach[r + 1] + e.axes[r].stride * e.axes[r].steps;
    e.divisor[r] = common_divisor(e.axes[r].stride, e.divisor[r + 1]);
  }
  return solve(&e, 0, of_b.last - of_a.first);
}

/* Two distinct elements first differ along some axis, and by translation one of them is at index 0
 * there. So for each axis, this compares the slice at index 0 with the rest. */
tally_verdict tally_lattice_meets_itself(const tally_lattice *lattice) {
  for (tally_lattice at_zero = *lattice; at_zero.naxes > 0;) {
    tally_lattice further = at_zero;
    further.lowest += further.axes[0].stride;
    further.axes[0].steps--;
    at_zero.naxes--;
    for (int32_t r = 0; r < at_zero.naxes; r++) at_zero.axes[r] = at_zero.axes[r + 1];
    const tally_verdict verdict = tally_lattices_meet(&at_zero, &further);
    if (verdict != TALLY_APART) return verdict;
  }
  return TALLY_APART;
}
