#include "fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const tally_schema *schema;

static tally_context *context;
static tally_blocks *blocks;
static double x[4];

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)about, (void)kind, (void)place;
  return remove(path);
}

static void remove_scratch(void *owner, void *path) {
  (void)owner;
  nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void enter_scratch(void) {
  static const int32_t k[] = {0, 0, 2, 2};
  static const uint64_t id[] = {UINT64_MAX, UINT64_MAX - 1, UINT64_MAX - 2, UINT64_MAX - 3};
  const char *parent = getenv("TMPDIR");
  char *path = (char *)test_format("%s/tally-recorder-XXXXXX", parent ? parent : "/tmp");
  cr_assert(mkdtemp(path) && chdir(path) == 0);
  test_defer(remove_scratch, NULL, path);
  schema = test_schema(1, "x k:i32 id:u64", "t", NULL);
  context = test_context(NULL);
  blocks = test_blocks(schema, TALLY_HOST);
  test_add_block(blocks, &(tally_block){{4}, .id = 9, .views = (tally_view[]){{x}, {k}, {id}}});
}

void write_text(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

const char *read_text(const char *path) {
  enum { MOST = 4096 };
  char *text = test_array(MOST + 1, 1);
  FILE *file = fopen(path, "r");
  if (!file) return text;
  if (fread(text, 1, MOST, file) == MOST) cr_assert_fail("%s is too long", path);
  fclose(file);
  return text;
}

tally_status try_to_open(tally_recorder_options options, tally_recorder **recorder,
                         tally_error *error) {
  options.context = context;
  return tally_recorder_open(schema, "plan.tally", "out", &options, recorder, error);
}

tally_recorder *open_recorder(const char *plan, tally_recorder_options options) {
  tally_recorder *recorder = NULL;
  write_text("plan.tally", plan);
  ASSERT_OK(try_to_open(options, &recorder, &error));
  return recorder;
}

tally_status record_step(tally_recorder *recorder, int64_t step, tally_error *error) {
  for (int i = 0; i < 4; i++) x[i] = (double)step + i;
  return tally_recorder_record(recorder, blocks, &(tally_value){(double)step}, step,
                               (double)step / 2, error);
}

void record_steps(tally_recorder *recorder, int64_t first, int64_t last) {
  for (int64_t step = first; step <= last; step++) ASSERT_OK(record_step(recorder, step, &error));
}

void run(const char *plan, tally_recorder_options options, int64_t first, int64_t last) {
  tally_recorder *recorder = open_recorder(plan, options);
  record_steps(recorder, first, last);
  tally_recorder_close(recorder);
}
