/* The search for pairs of views that may overlap, by recursive halving of sets. */
#include "layout/overlap/pairs.h"

#include "base/error.h"

enum {
  FEW = 4,    /* sets this small are compared pair by pair */
  SAMPLES = 8 /* members from which a set's modulus is chosen */
};

static tally_interval projection(const tally_pair_search *search, tally_member *member,
                                 uint64_t modulus) {
  if (modulus == 0) return member->addresses;
  if (modulus == member->modulus) return member->projection;
  const tally_lattice lattice = search->lattice(search->user, member);
  member->modulus = modulus;
  member->projection = tally_lattice_projection(&lattice, modulus);
  return member->projection;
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
static cut try_modulus(const tally_pair_search *search, tally_members set, int64_t samples,
                       uint64_t modulus) {
  tally_interval starts = {UINT64_MAX, 0};
  double lengths = 0;
  for (int64_t s = 0; s < samples; s++) {
    const int64_t number = samples == set.count ? s : (set.count - 1) * s / (samples - 1);
    const tally_interval one = projection(search, &set.list[number], modulus);
    starts = hull(starts, (tally_interval){one.first, one.first});
    lengths += (double)(one.last - one.first) + 1;
  }
  const uint64_t spread = starts.last - starts.first;
  return (cut){modulus, starts.first + spread / 2, (double)spread * (double)samples / lengths};
}

static cut best_cut(const tally_pair_search *search, tally_members set, int64_t samples) {
  cut best = try_modulus(search, set, samples, 0);
  if (4 * best.merit >= (double)set.count) return best; /* as if they were separate arrays */
  const tally_lattice model = search->lattice(search->user, &set.list[set.count / 2]);
  for (int32_t r = 0; r < model.naxes; r++) {
    const cut other = try_modulus(search, set, samples, model.axes[r].stride);
    if (other.merit > best.merit) best = other;
  }
  return best;
}

/* Moves the members whose projections touch `range` to the front, and returns them. */
static tally_members keep_touching(const tally_pair_search *search, tally_members set,
                                   uint64_t modulus, tally_interval range) {
  tally_members kept = {set.list, 0};
  for (int64_t i = 0; i < set.count; i++) {
    if (!touch(projection(search, &set.list[i], modulus), range)) continue;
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

static halves halve(const tally_pair_search *search, tally_members set) {
  cut best = best_cut(search, set, set.count < SAMPLES ? set.count : SAMPLES);
  if (best.merit == 0) best = best_cut(search, set, set.count);
  const tally_members low =
      keep_touching(search, set, best.modulus, (tally_interval){0, best.pivot});
  return (halves){low, {set.list + low.count, set.count - low.count}, best.modulus};
}

static tally_interval set_projection(const tally_pair_search *search, tally_members set,
                                     uint64_t modulus) {
  tally_interval all = {UINT64_MAX, 0};
  for (int64_t i = 0; i < set.count; i++)
    all = hull(all, projection(search, &set.list[i], modulus));
  return all;
}

static tally_status compare_all(const tally_pair_search *search, tally_members a, tally_members b) {
  for (const tally_member *x = a.list; x < a.list + a.count; x++)
    for (const tally_member *y = b.list; y < b.list + b.count; y++)
      if (touch(x->addresses, y->addresses)) TALLY_TRY(search->compare(search->user, x, y));
  return TALLY_OK;
}

/* Each level of these recursions about halves the spread of a set under some modulus. */
// NOLINTBEGIN(misc-no-recursion)

/* `modulus` is the one that last cut either set. */
static tally_status between(const tally_pair_search *search, tally_members a, tally_members b,
                            uint64_t modulus) {
  a = keep_touching(search, a, modulus, set_projection(search, b, modulus));
  if (a.count == 0) return TALLY_OK;
  b = keep_touching(search, b, modulus, set_projection(search, a, modulus));
  if (a.count <= FEW || b.count <= FEW) return compare_all(search, a, b);

  const bool a_first = a.count >= b.count;
  for (int attempt = 0; attempt < 2; attempt++) {
    const bool cuts_a = a_first == (attempt == 0);
    const halves parts = halve(search, cuts_a ? a : b);
    if (parts.high.count == 0) continue;
    TALLY_TRY(between(search, cuts_a ? parts.low : a, cuts_a ? b : parts.low, parts.modulus));
    return between(search, cuts_a ? parts.high : a, cuts_a ? b : parts.high, parts.modulus);
  }
  return compare_all(search, a, b);
}

tally_status tally_pairs_within(const tally_pair_search *search, tally_members set) {
  const halves parts = set.count > FEW ? halve(search, set) : (halves){set};
  if (parts.high.count == 0) {
    for (int64_t i = 1; i < set.count; i++)
      TALLY_TRY(
          compare_all(search, (tally_members){set.list, i}, (tally_members){set.list + i, 1}));
    return TALLY_OK;
  }
  TALLY_TRY(tally_pairs_within(search, parts.low));
  TALLY_TRY(tally_pairs_within(search, parts.high));
  return between(search, parts.low, parts.high, parts.modulus);
}

// NOLINTEND(misc-no-recursion)

tally_status tally_pairs_between(const tally_pair_search *search, tally_members a,
                                 tally_members b) {
  return between(search, a, b, 0);
}
