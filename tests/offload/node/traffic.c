/* What crosses the GPU's buses, and when. */
#include "../../suite/tools/pages.h"
#include "node.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

TEST_SUITE(traffic);

/* Reading and writing every sector once takes two for each 32 bytes. The rest of the allowance is
 * for records, instructions and subtotals. */
static void expect_whole_sectors(const char *column, int size, int64_t rows, int64_t width) {
  gpusim_node *node = node_with(1);
  tally_context *context = context_on("gpu");
  const int64_t bytes = rows * width * size;
  const tally_schema *schema = test_schema(2, column, NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_DEVICE);
  const tally_view view = {test_upload(context, test_array(bytes, 1), bytes)};
  test_add_block(blocks, &(tally_block){.extent = {rows, width}, .views = &view});
  const tally_plan *plan = test_plan_with(schema, "y = x", &(tally_plan_options){.elementwise = 1});
  node->settings.counts = true;
  ASSERT_OK(tally_scan(context, plan, blocks, NULL, NULL, blocks, &error));
  cr_expect_leq((double)node->counters.cost.sectors, 2.9 * (double)bytes / 32);
}

Test(traffic, a_scan_reads_a_long_line_once) { expect_whole_sectors("x", 8, 1 << 16, 1); }

Test(traffic, a_scan_of_wide_columns_moves_whole_sectors) {
  expect_whole_sectors("x", 8, 128, 512);
}

Test(traffic, a_scan_of_few_columns_moves_whole_sectors) {
  expect_whole_sectors("x", 8, 1 << 15, 3);
}

/* The second batch's packing stops at a page that it cannot read, and the first batch's copy stops
 * in the driver. Each goes on once the other has arrived, which it can only if they overlap. */
enum { BATCH_BYTES = 1 << 20 };
static char *trap;
static atomic_bool packing, copying, packer_met, copier_met;

static bool meet(atomic_bool *mine, const atomic_bool *other) {
  *mine = true;
  for (int waited = 0; !*other && waited < 20000; waited++)
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  const bool met = *other;
  if (!met) *mine = false;
  return met;
}

static void on_trap(int number) {
  (void)number;
  packer_met = meet(&packing, &copying);
  mprotect(trap, (size_t)page_size(), PROT_READ);
}

static void on_copy(int64_t bytes) {
  if (bytes < BATCH_BYTES / 2) return;
  gpusim()->settings.during_copy = NULL;
  copier_met = meet(&copying, &packing);
}

Test(traffic, the_next_batch_is_packed_while_one_is_copied) {
  enum { COUNT = 3 * BATCH_BYTES / 8 };
  gpusim_node *node = node_with(1);
  tally_context *context =
      test_context_on("gpu", &(tally_context_options){.stream_bytes = BATCH_BYTES});
  const int pages = (int)(COUNT * sizeof(double) / page_size());
  char *memory = forbidden_pages(pages);
  permit_pages(memory, pages);
  for (int i = 0; i < COUNT; i++) ((double *)memory)[i] = 1;
  const tally_schema *schema = test_schema(1, "x", NULL, NULL);
  tally_blocks *blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{COUNT}, .views = &(tally_view){memory}});

  trap = memory + 3 * BATCH_BYTES / 2;
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_trap, .sa_flags = (int)SA_RESETHAND},
            NULL);
  mprotect(trap, (size_t)page_size(), PROT_NONE);
  node->settings.during_copy = on_copy;
  EXPECT_REAL(test_reduced(context, test_plan(schema, "s = sum(x)"), blocks, NULL), "s", COUNT);
  cr_expect(packer_met && copier_met);
}
