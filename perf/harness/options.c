#include "harness/options.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 4096 };

static const char usage[] =
    "Usage: tally-bench [OPTION]... [PATTERN]...\n"
    "Checks and times Tally beside the memory floor, fused loops and other libraries.\n"
    "A PATTERN picks the cases whose names contain it, and may use * and ?.\n"
    "\n"
    "  --list           print the names of the cases\n"
    "  --target NAME    cpu (the default), gpu, gpu:N or emu\n"
    "  --threads LIST   CPU thread counts (default: 1,all)\n"
    "  --seconds S      time per case and thread count (default: 1); at least 6 rounds run\n"
    "  --only LIST      leave out the other rivals, as in --only floor, or all: --only tally\n"
    "  --peer FILE      also load this peer module\n"
    "  --tiny           shrink every case, to check results and nothing else\n"
    "  --help           print this\n"
    "\n"
    "The exit status is 1 if a case fails or gives a wrong result. A missed goal is no failure.\n";

static _Noreturn void refuse(const char *expectation, const char *text) {
  fprintf(stderr, "tally-bench: %s, not `%s`\n", expectation, text);
  exit(BENCH_EXIT_USAGE);
}

static void parse_threads(bench_options *options, char *list) {
  options->nthreads = 0;
  for (char *word = list, *end;; word = end + 1) {
    const bool all = strncmp(word, "all", 3) == 0;
    end = word + (all ? 3 : 0);
    const long count = all ? BENCH_ALL_THREADS : strtol(word, &end, 10);
    if ((!all && (count < 1 || count > MAX_THREADS)) || (*end && *end != ',') ||
        options->nthreads == BENCH_MAX_THREAD_COUNTS)
      refuse("--threads takes up to 32 counts from 1 to 4096, as in 1,2,all", list);
    options->threads[options->nthreads++] = (int)count;
    if (!*end) return;
  }
}

static double parse_seconds(const char *text) {
  char *end;
  const double seconds = strtod(text, &end);
  if (end == text || *end || !isfinite(seconds) || seconds < 0)
    refuse("--seconds takes a number, 0 or more", text);
  return seconds;
}

bench_options bench_options_parse(int argc, char **argv) {
  static const struct option known[] = {{"list", no_argument, NULL, 'l'},
                                        {"target", required_argument, NULL, 'd'},
                                        {"threads", required_argument, NULL, 't'},
                                        {"seconds", required_argument, NULL, 's'},
                                        {"only", required_argument, NULL, 'o'},
                                        {"peer", required_argument, NULL, 'p'},
                                        {"tiny", no_argument, NULL, 'y'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  bench_options options = {
      .target = "cpu", .threads = {1, BENCH_ALL_THREADS}, .nthreads = 2, .seconds = -1};
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (option) {
    case 'l': options.list = true; break;
    case 'd': options.target = optarg; break;
    case 't': parse_threads(&options, optarg); break;
    case 's': options.seconds = parse_seconds(optarg); break;
    case 'o': options.only = optarg; break;
    case 'p': options.peer = optarg; break;
    case 'y': options.tiny = true; break;
    case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
    default: fputs("Try `tally-bench --help`.\n", stderr); exit(BENCH_EXIT_USAGE);
    }
  }
  if (options.seconds < 0) options.seconds = options.tiny ? 0 : 1;
  options.patterns = argv + optind;
  options.npatterns = argc - optind;
  return options;
}
