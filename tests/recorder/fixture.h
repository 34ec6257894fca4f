/* A small simulation in a scratch folder, which is the test's current one. */
#ifndef TEST_RECORDER_FIXTURE_H
#define TEST_RECORDER_FIXTURE_H

#include "support/harness.h"

/* The columns x, k (i32) and id (u64), and the parameter t. At step s there are four elements in a
 * block with id 9: x = s + {0, 1, 2, 3}, k = {0, 0, 2, 2} and id = 2^64 - {1, 2, 3, 4}. t is s, and
 * the time is s / 2. */
extern const tally_schema *schema;

void enter_scratch(void);
#define RECORDER_SUITE(name) TestSuite(name, .init = enter_scratch, .fini = test_release_all)

void write_text(const char *path, const char *text);
const char *read_text(const char *path); /* "" if it is missing */
#define EXPECT_FILE(path, text)                                                                    \
  cr_expect_str_eq(read_text(path), text, "%s has\n%s\n%s", path, read_text(path),                 \
                   test_current_note())

/* For the plan in "plan.tally" and the folder "out". */
tally_status try_to_open(tally_recorder_options options, tally_recorder **recorder,
                         tally_error *error);

/* Writes `plan` there first. */
tally_recorder *open_recorder(const char *plan, tally_recorder_options options);

tally_status record_step(tally_recorder *recorder, int64_t step, tally_error *error);
void record_steps(tally_recorder *recorder, int64_t first, int64_t last);

/* Opens, records and closes. */
void run(const char *plan, tally_recorder_options options, int64_t first, int64_t last);

#endif
