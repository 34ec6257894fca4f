/* The portable kernel: a whole reduction in standard OpenMP, for any primitive and any device.
 *
 * It handles one element at a time, straight from the plan's expression graph, and so is the
 * simplest complete account of what a call computes. The tests use it as a check on the tuned
 * kernels. On a device it also runs the primitives that have no tuned kernel.
 *
 * It is compiled into each offload module, and into the core library as its own host fallback. */
#ifndef TALLY_PORTABLE_KERNEL_H
#define TALLY_PORTABLE_KERNEL_H

#include "base/fpstate.h"
#include "portable/element.h"

#include <omp.h>

/* The reduction variable. A GPU needs its size to be a constant. */
typedef struct partial_result {
  const tally_portable_pass *pass;
  tally_word state[TALLY_PORTABLE_WORDS];
} partial_result;

/* Other threads may be merging into the state of `original`, so only its pass is read. */
static void start_partial(partial_result *own, const partial_result *original) {
  own->pass = original->pass;
  for (int w = 0; w < TALLY_PORTABLE_WORDS; w++) own->state[w] = own->pass->empty_state[w];
}

static void merge_partials(partial_result *into, const partial_result *from) {
  const tally_fpstate callers = tally_fpstate_enter();
  const tally_portable_pass *pass = into->pass;
  for (const tally_portable_part *part = pass->parts; part < pass->parts + pass->nparts; part++)
    tally_form_merge(&part->form, part->pairs, into->state + part->offset,
                     from->state + part->offset);
  tally_fpstate_leave(&callers);
}

#pragma omp declare reduction(merge:partial_result : merge_partials(&omp_out, &omp_in))            \
    initializer(start_partial(&omp_priv, &omp_orig))

/* Evaluates the plan for one element, and adds it to each accumulator whose filter selects it. */
static void add_element(const tally_portable_pass *pass, int64_t number, tally_word *state) {
  const tally_fpstate callers = tally_fpstate_enter();
  const element_values values =
      values_of_thread(pass, omp_get_team_num() * pass->threads + omp_get_thread_num());
  const tally_block_info block = locate_element(&pass->blocks, number, values);
  evaluate_nodes(pass, &block, values);

  for (const tally_portable_part *part = pass->parts; part < pass->parts + pass->nparts; part++) {
    const int32_t filter = part->operands[TALLY_MASK];
    const int32_t value = part->operands[TALLY_VALUE];
    if (filter != TALLY_NONE && !value_of(values, filter).integer) continue;
    const tally_element element = {.tile = values.nodes,
                                   .slots = part->operands + TALLY_EXTRAS,
                                   .slot_words = pass->node_pitch,
                                   .index = values.index,
                                   .index_pitch = pass->node_pitch,
                                   .block_id = block.id};
    tally_form_add(&part->form, part->pairs, state + part->offset,
                   value == TALLY_NONE ? tally_word_real(1) : value_of(values, value), element);
  }
  tally_fpstate_leave(&callers);
}

/* Reduces all elements into `state`. `on_device` is the device's copy of the pass, or NULL to run
 * on the host. */
static void reduce_portably(const tally_portable_pass *on_host,
                            const tally_portable_pass *on_device, int device, tally_word *state) {
  const tally_portable_pass *pass = on_device ? on_device : on_host;
  const int64_t count = on_host->blocks.elements;
  // NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): the analyser does not see clauses
  const int teams = on_host->teams;
  const int threads = on_host->threads;
  // NOLINTEND(clang-analyzer-deadcode.DeadStores)
  partial_result total = {pass};
  memcpy(total.state, on_host->empty_state, sizeof total.state);

  // clang-format off
#pragma omp target teams distribute parallel for                                                   \
    if(target: on_device) device(device) is_device_ptr(pass) map(tofrom: total)                    \
    num_teams(teams) thread_limit(threads) num_threads(threads) reduction(merge: total)
  for (int64_t element = 0; element < count; element++)
    add_element(pass, element, total.state);
  // clang-format on

  memcpy(state, total.state, sizeof total.state);
}

#endif
