/* Brings the columns of a strip into slots. Neighbouring lanes read neighbouring elements, or
 * neighbouring pairs if UNIT is 2 (group.h). */
#ifndef TALLY_OFFLOAD_KERNELS_TILE_LOAD_H
#define TALLY_OFFLOAD_KERNELS_TILE_LOAD_H

#include "offload/kernels/tile/group.h"
#include "offload/kernels/tile/strip.h"

enum { PAIR_BYTES = 2 * WORD_BYTES };

TALLY_INLINE const void *as_pointer(uint64_t address) {
  return (const void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): views are words
}

TALLY_INLINE bool loads_in_background(const tally_pass_args *pass) {
  return HAVE_BACKGROUND_COPIES && !(KERNEL_GENERAL && pass->global_slots);
}

/* Loads that differ only in their slot and their view's address, and so can share one path. */
typedef struct alike_loads {
  const tally_load *first, *end;
  path along;    /* from the address of any of their views */
  int32_t size;  /* of an element */
  int32_t width; /* of the transfers in which they can be copied: 1, `size` or PAIR_BYTES */
} alike_loads;

/* Whether each pair of a strip's elements fills PAIR_BYTES that are aligned, if the first does. */
TALLY_INLINE bool lies_in_pairs(const strip *at, const path *along) {
  const uint32_t jumps = along->jump[1] | along->jump[2];
  return along->jump[0] == sizeof(tally_word) && at->count % 2 == 0 &&
         (at->depth == 1 || (jumps % PAIR_BYTES == 0 && at->record->words[0] % 2 == 0));
}

/* Finds the widest copies that suit `count` loads. `alignment` is a power of two that divides all
 * their views' addresses, or 0 for a single load. */
TALLY_INLINE alike_loads plan_loads(const tally_pass_args *pass, const tally_load *first,
                                    int32_t count, uint32_t alignment, const strip *at) {
  const int64_t *view = tally_record_view(at->record, pass->layout, first->view);
  path along = at->depth == 1 ? strip_path(at, view, true) : strip_path(at, view, false);
  along.start -= (uint64_t)view[TALLY_VIEW_ADDRESS];
  const int32_t size = first->size;
  const uint32_t start = along.start | view[TALLY_VIEW_ADDRESS] | alignment;
  const uint32_t any = start | along.jump[0] | along.jump[1] | along.jump[2];
  int32_t width = size == 2 || any & (size - 1) ? 1 : size;
  if (UNIT == 2 && width == sizeof(tally_word) && start % PAIR_BYTES == 0 &&
      lies_in_pairs(at, &along))
    width = PAIR_BYTES;
  return (alike_loads){first, first + count, along, size, width};
}

TALLY_INLINE uint64_t view_address(const tally_pass_args *pass, const strip *at, int32_t view) {
  const int64_t *first = tally_record_view(at->record, pass->layout, 0);
  return (uint64_t)first[(uint32_t)(view * pass->layout.view_words) + TALLY_VIEW_ADDRESS];
}

/* One copy: of an element, or of a pair if its width is PAIR_BYTES. */
typedef struct transfer {
  int32_t word;    /* in a slot */
  uint64_t offset; /* from the view's address */
} transfer;

/* The thread's transfer with this number. In this file a `width` is a constant. */
TALLY_INLINE transfer find_transfer(const strip *at, const path *along, thread_elements mine,
                                    int width, int number) {
  const int each = width == PAIR_BYTES ? 1 : UNIT;
  const int32_t word = unit_start(mine, number / each) + number % each;
  const bool missing = number % each && word == mine.end;
  return (transfer){word, path_address(at, along, word - missing)};
}

TALLY_INLINE thread_elements after_transfers(thread_elements mine, int width, int count) {
  mine.first += (width == PAIR_BYTES ? count : count / UNIT) * mine.step;
  return mine;
}

/* ---- In the background ----------------------------------------------------------------------- */

/* The commonest case: one loop, whose addresses need only additions. */
TALLY_INLINE void start_flat(const tally_pass_args *pass, const alike_loads *loads, const strip *at,
                             thread_elements mine, int width, tile slots) {
  const uint64_t jump = loads->along.jump[0];
  const uint64_t offset = loads->along.start + (uint32_t)mine.first * jump;
  team_address first = team_address_of(slots.words + mine.first);
  const uint32_t bytes = (mine.end - mine.first) * sizeof(tally_word);
  const tally_load *load = loads->first;
  TALLY_ROLLED
  do {
    uint64_t from = view_address(pass, at, load->view) + offset;
    team_address to = first + slot_bytes(slots, load->slot);
    team_address end = to + bytes;
    TALLY_ROLLED
    do {
      start_copy(to, as_pointer(from), width);
      if (UNIT == 2 && width != PAIR_BYTES)
        start_copy(to + WORD_BYTES, as_pointer(to + WORD_BYTES < end ? from + jump : from), width);
      from += (uint32_t)mine.step * jump;
      to += (size_t)mine.step * WORD_BYTES;
    } while (to < end);
  } while (++load < loads->end);
}

/* With several loops an address costs more than a copy, so it serves all the columns. */
TALLY_INLINE void start_nested(const tally_pass_args *pass, const alike_loads *loads,
                               const strip *at, thread_elements mine, int width, tile slots) {
  enum { TRANSFERS = 2 };
  TALLY_ROLLED
  for (; mine.first < mine.end; mine = after_transfers(mine, width, TRANSFERS)) {
    mine.first = opaque(mine.first);
    const transfer transfers[TRANSFERS] = {find_transfer(at, &loads->along, mine, width, 0),
                                           find_transfer(at, &loads->along, mine, width, 1)};
    const tally_load *load = loads->first;
    TALLY_ROLLED
    do {
      const uint64_t address = view_address(pass, at, load->view);
      const uint32_t slot = slot_bytes(slots, load->slot);
      TALLY_UNROLL
      for (int p = 0; p < TRANSFERS; p++)
        start_copy(team_address_of(slots.words + transfers[p].word) + slot,
                   as_pointer(address + transfers[p].offset), width);
    } while (++load < loads->end);
  }
}

/* ---- Through registers ----------------------------------------------------------------------- */

/* Transfers that a thread has in flight. The general kernel's pointers to slots are twice as wide,
 * which leaves it room for fewer. */
enum { TRANSFERS_IN_FLIGHT = KERNEL_GENERAL ? 2 : 4 };

/* A width of 1 copies each byte of an element, and 0 stores the "address" itself. */
TALLY_INLINE void copy_column(const strip *at, const path *along, thread_elements mine, int size,
                              int width, tally_word *slot) {
  TALLY_ROLLED
  for (; mine.first < mine.end; mine = after_transfers(mine, width, TRANSFERS_IN_FLIGHT)) {
    TALLY_ROLLED
    for (int byte = 0; byte < (width == 1 ? size : 1); byte++) {
      int32_t words[TRANSFERS_IN_FLIGHT];
      int64_pair values[TRANSFERS_IN_FLIGHT];
      mine.first = opaque(mine.first);
      TALLY_UNROLL
      for (int p = 0; p < TRANSFERS_IN_FLIGHT; p++) {
        const transfer next = find_transfer(at, along, mine, width, p);
        words[p] = next.word;
        values[p] = (int64_pair){0};
        if (width == 0) slot[next.word].integer = (int64_t)next.offset;
        if (width > 0) copy_aligned(&values[p], as_pointer(next.offset + byte), width);
      }
      TALLY_UNROLL
      for (int p = 0; width > 0 && p < TRANSFERS_IN_FLIGHT; p++) {
        if (byte > 0)
          copy_aligned((char *)&slot[words[p]] + byte, &values[p], 1);
        else /* a narrow element clears the rest of its word */
          copy_aligned(&slot[words[p]], &values[p], width > WORD_BYTES ? width : WORD_BYTES);
      }
    }
  }
}

/* ---- A strip --------------------------------------------------------------------------------- */

TALLY_INLINE void copy_loads(const tally_pass_args *pass, const alike_loads *loads, const strip *at,
                             thread_elements mine, int width, tile slots) {
  if (width <= 1 || !loads_in_background(pass)) {
    TALLY_ROLLED
    for (const tally_load *load = loads->first; load < loads->end; load++) {
      path along = loads->along;
      along.start += view_address(pass, at, load->view);
      copy_column(at, &along, mine, loads->size, width, tile_slot(slots, load->slot));
    }
  } else if (at->depth == 1) {
    start_flat(pass, loads, at, mine, width, slots);
  } else {
    start_nested(pass, loads, at, mine, width, slots);
  }
}

/* `slots` starts at the strip. After finish_copies(), this thread may read the elements that it
 * loaded. */
TALLY_INLINE void start_loads(const tally_pass_args *pass, const strip *at, thread_elements mine,
                              tile slots) {
  if (mine.first >= mine.end) return;
  TALLY_ROLLED
  for (int32_t l = 0; l < pass->nloads;) {
    const uint32_t alignment = l < pass->ncolumns ? at->record->alike : 0;
    const int32_t count = alignment ? pass->ncolumns : 1;
    const alike_loads loads = plan_loads(pass, &pass->loads[l], count, alignment, at);
    if (UNIT == 2 && loads.width == PAIR_BYTES)
      copy_loads(pass, &loads, at, mine, PAIR_BYTES, slots);
    else if (loads.width == 8)
      copy_loads(pass, &loads, at, mine, 8, slots);
    else if (loads.width == 4)
      copy_loads(pass, &loads, at, mine, 4, slots);
    else if (loads.size == 0)
      copy_loads(pass, &loads, at, mine, 0, slots);
    else
      copy_loads(pass, &loads, at, mine, 1, slots);
    l += count;
  }
}

TALLY_INLINE void load_strip(const tally_pass_args *pass, const strip *at, thread_elements mine,
                             tile slots) {
  start_loads(pass, at, mine, slots);
  finish_copies();
}

#endif
