#include "harness/options.h"

#include <fnmatch.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 4096 };

/* Per trial. With these the goals take about four minutes on two cores, and a quick run under one.
 */
static const double FULL_SECONDS = 1, GOALS_SECONDS = 0.25, QUICK_SECONDS = 0.015;

static const char usage[] =
    "Usage: tally-bench [OPTION]... [PATTERN]...\n"
    "Checks and times Tally beside the memory floor, plain loops and other libraries.\n"
    "A PATTERN picks the cases whose names contain it, and may use * and ?, and ^ and $ for the\n"
    "name's ends. Under mpirun or srun, it measures scaling across the ranks.\n"
    "\n"
    "  --list           print the names of the cases\n"
    "  --quick          cut the cases down, so that all of them take under a minute\n"
    "  --goals          only the cases that have speed goals, and the rivals that those name\n"
    "  --common         only the common GPU cases, which have goals for their counts\n"
    "  --json FILE      also write the results there, trial by trial\n"
    "  --target NAME    cpu (the default), gpu, gpu:N or emu\n"
    "  --threads LIST   CPU thread counts (default: 1,all)\n"
    "  --seconds S      time per case and thread count (default: 1); at least 6 rounds run\n"
    "  --memory SIZE    cut cases down to this much data, as in 500M (default: half of what is "
    "free)\n"
    "  --only LIST      leave out the other rivals, as in --only floor, or all: --only tally\n"
    "  --without LIST   leave out these rivals, as in --without numpy,amrex\n"
    "  --peer FILE      also load this peer module\n"
    "  --tiny           shrink every case to a few thousand elements\n"
    "  --check          check the results, and time nothing\n"
    "  --count          print what the kernels cost on the simulated GPU (scripts/count)\n"
    "  --help           print this\n"
    "\n"
    "The exit status is 1 if a case fails or gives a wrong result. A missed goal is no failure.\n"
    "\n"
    "These have their own --help:\n"
    "  tally-bench compare OLD NEW   what changed between two result files or two builds\n"
    "  tally-bench report FILE...    a page of plots\n"
    "  tally-bench table FILE...     the goals and their figures, as Markdown\n";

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

static int64_t parse_memory(const char *text) {
  static const char units[] = "KMGT";
  char *end;
  double bytes = strtod(text, &end);
  const char *unit = *end ? strchr(units, *end) : NULL;
  if (unit) bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
  if (!unit || end[1] || !(bytes >= 1 && bytes < 0x1p62))
    refuse("--memory takes a size with K, M, G or T, as in 500M", text);
  return (int64_t)bytes;
}

static void settle(bench_options *options) {
  if (options->count && options->json) refuse("--json needs times", "--count");
  if (options->count) options->check = options->quick = true, options->only = "tally,portable";
  if (options->check && options->json) refuse("--json needs times", "--check");
  if (options->seconds >= 0) return;
  options->seconds = options->goals ? GOALS_SECONDS : FULL_SECONDS;
  if (options->quick && !options->serve) options->seconds = QUICK_SECONDS;
  if (options->tiny) options->seconds = 0;
}

bench_options bench_options_parse(int argc, char **argv) {
  static const struct option known[] = {
      {"list", no_argument, NULL, 'l'},          {"quick", no_argument, NULL, 'q'},
      {"goals", no_argument, NULL, 'g'},         {"common", no_argument, NULL, 'C'},
      {"json", required_argument, NULL, 'j'},    {"target", required_argument, NULL, 'd'},
      {"threads", required_argument, NULL, 't'}, {"seconds", required_argument, NULL, 's'},
      {"memory", required_argument, NULL, 'm'},  {"only", required_argument, NULL, 'o'},
      {"without", required_argument, NULL, 'w'}, {"peer", required_argument, NULL, 'p'},
      {"tiny", no_argument, NULL, 'y'},          {"check", no_argument, NULL, 'c'},
      {"serve", no_argument, NULL, 'v'},         {"help", no_argument, NULL, 'h'},
      {"count", no_argument, NULL, 'n'},         {0}};
  bench_options options = {.target = "cpu", .seconds = -1};
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (option) {
    case 'l': options.list = true; break;
    case 'q': options.quick = true; break;
    case 'g': options.goals = true; break;
    case 'C': options.common = true; break;
    case 'j': options.json = optarg; break;
    case 'd': options.target = optarg; break;
    case 't': parse_threads(&options, optarg); break;
    case 's': options.seconds = parse_seconds(optarg); break;
    case 'm': options.memory = parse_memory(optarg); break;
    case 'o': options.only = optarg; break;
    case 'w': options.without = optarg; break;
    case 'p': options.peer = optarg; break;
    case 'y': options.tiny = true; break;
    case 'c': options.check = true; break;
    case 'n': options.count = true; break;
    case 'v': options.serve = true; break;
    case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
    default: fputs("Try `tally-bench --help`.\n", stderr); exit(BENCH_EXIT_USAGE);
    }
  }
  settle(&options);
  options.patterns = argv + optind;
  options.npatterns = argc - optind;
  return options;
}

const char *bench_mode(const bench_options *options) {
  if (options->tiny) return "tiny";
  return options->quick ? "quick" : options->goals ? "goals" : "full";
}

bool bench_matches(const char *name, char *const *patterns, int count) {
  char marked[256], anywhere[512];
  snprintf(marked, sizeof marked, "^%s$", name);
  for (int i = 0; i < count; i++) {
    snprintf(anywhere, sizeof anywhere, "*%s*", patterns[i]);
    if (fnmatch(anywhere, marked, 0) == 0) return true;
  }
  return count == 0;
}
