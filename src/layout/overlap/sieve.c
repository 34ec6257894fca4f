/* The search for pairs of views that may overlap, by recursive halving of sets. */
#include "layout/overlap/sieve.h"

#include "base/error.h"

enum {
  FEW = 4,    /* sets this small are compared pair by pair */
  SAMPLES = 8 /* members from which a set's modulus is chosen */
};

static tally_interval shadow(const tally_sieve *sieve, tally_member *member, uint64_t modulus) {
  if (modulus == 0) return member->addresses;
  if (modulus == member->modulus) return member->shadow;
  const tally_lattice lattice = sieve->lattice(sieve->user, member);
  member->modulus = modulus;
  member->shadow = tally_lattice_shadow(&lattice, modulus);
  return member->shadow;
}

static tally_interval hull(tally_interval a, tally_interval b) {
  return (tally_interval){a.first < b.first ? a.first : b.first, a.last > b.last ? a.last : b.last};
}

static bool touch(tally_interval a, tally_interval b) {
  return a.first <= b.last && b.first <= a.last;
}

/* A way to halve a set: members whose projections start at or below the pivot go to the first
 * half. */
typedef struct cut {
  uint64_t modulus, pivot;
  double merit; /* the spread of the projections' starts, divided by their mean length */
} cut;

/* Rates a modulus on evenly spaced members, which include the first and the last. */
static cut try_modulus(const tally_sieve *sieve, tally_members set, int64_t samples,
                       uint64_t modulus) {
  tally_interval starts = {UINT64_MAX, 0};
  double lengths = 0;
  for (int64_t s = 0; s < samples; s++) {
    const int64_t number = samples == set.count ? s : (set.count - 1) * s / (samples - 1);
    const tally_interval one = shadow(sieve, &set.list[number], modulus);
    starts = hull(starts, (tally_interval){one.first, one.first});
    lengths += (double)(one.last - one.first) + 1;
  }
  const uint64_t spread = starts.last - starts.first;
  return (cut){modulus, starts.first + spread / 2, (double)spread * (double)samples / lengths};
}

static cut best_cut(const tally_sieve *sieve, tally_members set, int64_t samples) {
  cut best = try_modulus(sieve, set, samples, 0);
  if (4 * best.merit >= (double)set.count) return best; /* as if they were separate arrays */
  const tally_lattice model = sieve->lattice(sieve->user, &set.list[set.count / 2]);
  for (int32_t r = 0; r < model.nrungs; r++) {
    const cut other = try_modulus(sieve, set, samples, model.rungs[r].stride);
    if (other.merit > best.merit) best = other;
  }
  return best;
}

/* Moves the members whose shadows touch `range` to the front, and returns them. */
static tally_members sift(const tally_sieve *sieve, tally_members set, uint64_t modulus,
                          tally_interval range) {
  tally_members kept = {set.list, 0};
  for (int64_t i = 0; i < set.count; i++) {
    if (!touch(shadow(sieve, &set.list[i], modulus), range)) continue;
    const tally_member member = set.list[i];
    set.list[i] = kept.list[kept.count];
    kept.list[kept.count++] = member;
  }
  return kept;
}

typedef struct halves {
  tally_members low, high; /* the second is empty if no modulus tells the members apart */
  uint64_t modulus;
} halves;

static halves halve(const tally_sieve *sieve, tally_members set) {
  cut best = best_cut(sieve, set, set.count < SAMPLES ? set.count : SAMPLES);
  if (best.merit == 0) best = best_cut(sieve, set, set.count);
  const tally_members low = sift(sieve, set, best.modulus, (tally_interval){0, best.pivot});
  return (halves){low, {set.list + low.count, set.count - low.count}, best.modulus};
}

static tally_interval set_shadow(const tally_sieve *sieve, tally_members set, uint64_t modulus) {
  tally_interval all = {UINT64_MAX, 0};
  for (int64_t i = 0; i < set.count; i++) all = hull(all, shadow(sieve, &set.list[i], modulus));
  return all;
}

static tally_status judge_all(const tally_sieve *sieve, tally_members a, tally_members b) {
  for (const tally_member *x = a.list; x < a.list + a.count; x++)
    for (const tally_member *y = b.list; y < b.list + b.count; y++)
      if (touch(x->addresses, y->addresses)) TALLY_TRY(sieve->judge(sieve->user, x, y));
  return TALLY_OK;
}

/* Each level of these recursions about halves the spread of a set under some modulus. */
// NOLINTBEGIN(misc-no-recursion)

/* `modulus` is the one that last cut either set. */
static tally_status between(const tally_sieve *sieve, tally_members a, tally_members b,
                            uint64_t modulus) {
  a = sift(sieve, a, modulus, set_shadow(sieve, b, modulus));
  if (a.count == 0) return TALLY_OK;
  b = sift(sieve, b, modulus, set_shadow(sieve, a, modulus));
  if (a.count <= FEW || b.count <= FEW) return judge_all(sieve, a, b);

  const bool a_first = a.count >= b.count;
  for (int attempt = 0; attempt < 2; attempt++) {
    const bool cuts_a = a_first == (attempt == 0);
    const halves parts = halve(sieve, cuts_a ? a : b);
    if (parts.high.count == 0) continue;
    TALLY_TRY(between(sieve, cuts_a ? parts.low : a, cuts_a ? b : parts.low, parts.modulus));
    return between(sieve, cuts_a ? parts.high : a, cuts_a ? b : parts.high, parts.modulus);
  }
  return judge_all(sieve, a, b);
}

tally_status tally_sieve_within(const tally_sieve *sieve, tally_members set) {
  const halves parts = set.count > FEW ? halve(sieve, set) : (halves){set};
  if (parts.high.count == 0) {
    for (int64_t i = 1; i < set.count; i++)
      TALLY_TRY(judge_all(sieve, (tally_members){set.list, i}, (tally_members){set.list + i, 1}));
    return TALLY_OK;
  }
  TALLY_TRY(tally_sieve_within(sieve, parts.low));
  TALLY_TRY(tally_sieve_within(sieve, parts.high));
  return between(sieve, parts.low, parts.high, parts.modulus);
}

// NOLINTEND(misc-no-recursion)

tally_status tally_sieve_between(const tally_sieve *sieve, tally_members a, tally_members b) {
  return between(sieve, a, b, 0);
}
