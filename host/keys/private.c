/* The strategies `cached` and `private`: every thread fills a whole table of its own. */
#include "host/keys/call.h"

static void fill(void *data, int32_t number) {
  const tally_keyed_call *call = data;
  tally_keyed_thread *thread = tally_keyed_thread_start(call, number);
  for (tally_batch batch; tally_next_batch(call, thread, &batch);)
    if (tally_keyed_table_add(&thread->table, &batch)) tally_check_batch(call, thread);
  tally_keyed_table_close(&thread->table);
}

void tally_fill_private(tally_keyed_call *call) {
  tally_host_spread(call->host, call->nthreads, fill, call);
}
