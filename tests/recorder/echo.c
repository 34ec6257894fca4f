/* tally-recorder-echo PLAN FOLDER: records a step for each double on standard input, which is both
 * the column x and the time, in the locale of the environment. It prints its decimal point. */
#include <locale.h>
#include <stdio.h>
#include <tally.h>

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  setlocale(LC_ALL, "");
  double x = 0;
  const tally_schema schema = {.columns = &(tally_column){"x"}, .ncolumns = 1};
  tally_blocks *blocks = NULL;
  tally_recorder *recorder = NULL;
  tally_error error;
  int failed =
      tally_blocks_create(&schema, TALLY_HOST, &blocks, &error) ||
      tally_blocks_add_named(blocks, &(tally_block){{1}}, TALLY_VIEWS({"x", &x}), NULL, &error) ||
      tally_recorder_open(&schema, argv[1], argv[2], NULL, &recorder, &error);
  for (int64_t step = 0; !failed && fread(&x, sizeof x, 1, stdin) == 1; step++)
    failed = tally_recorder_record(recorder, blocks, NULL, step, x, &error);
  if (failed) fprintf(stderr, "%s\n", error.message);
  printf("%.1f", 0.5);
  tally_recorder_close(recorder);
  tally_blocks_destroy(blocks);
  return failed;
}
