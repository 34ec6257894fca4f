/* tally-demo: a particle tracker whose diagnostics are chosen, and placed, at run time. */
#include "plan_file.h"
#include "report.h"
#include "simulation.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, MAX_TARGETS = 3, MAX_PARTICLES = 100000000, MAX_TURNS = 1000000000 };

static const char usage[] =
    "Usage: tally-demo [--plan FILE] [--target NAME] [--particles N] [--turns N]\n"
    "Tracks a beam around a small ring, and computes its diagnostics after every turn.\n"
    "\n"
    "  --plan FILE     the diagnostics (default: the beam preset, over the surviving particles)\n"
    "  --target NAME   cpu, emu, gpu, gpu:N, auto or a list such as gpu,cpu; the CPU also runs,\n"
    "                  for comparison (default: cpu, and gpu and emu if they are usable)\n"
    "  --particles N   (default: 100000)\n"
    "  --turns N       (default: 50)\n"
    "\n"
    "A plan may use the columns x y t px py pt sx sy sz w and idcpu, whose top bit is set until "
    "the\n"
    "particle is lost, and the parameters q, aperture and turn. See examples/halo.tally.\n"
    "The exit status is 1 if something fails or the targets disagree.\n";

typedef struct options {
  const char *plan, *target;
  int64_t particles, turns;
} options;

/* Takes 1e6 as well as 1000000. */
static int64_t parse_count(const char *option, const char *text, int64_t most) {
  char *end;
  const double count = strtod(text, &end);
  if (!*end && count >= 1 && count <= (double)most && count == (double)(int64_t)count)
    return (int64_t)count;
  fprintf(stderr, "tally-demo: %s takes a whole number from 1 to %" PRId64 ", not `%s`\n", option,
          most, text);
  exit(EXIT_USAGE);
}

static options parse_options(int argc, char **argv) {
  static const struct option known[] = {{"plan", required_argument, NULL, 'p'},
                                        {"target", required_argument, NULL, 't'},
                                        {"particles", required_argument, NULL, 'n'},
                                        {"turns", required_argument, NULL, 'u'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  options chosen = {.particles = 100000, .turns = 50};
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (option) {
    case 'p': chosen.plan = optarg; break;
    case 't': chosen.target = optarg; break;
    case 'n': chosen.particles = parse_count("--particles", optarg, MAX_PARTICLES); break;
    case 'u': chosen.turns = parse_count("--turns", optarg, MAX_TURNS); break;
    case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
    default: fputs("Try `tally-demo --help`.\n", stderr); exit(EXIT_USAGE);
    }
  }
  if (optind == argc) return chosen;
  fprintf(stderr,
          "tally-demo: unexpected `%s`; give a file with --plan and a target with --target\n",
          argv[optind]);
  exit(EXIT_USAGE);
}

static tally_plan *default_plan(void) {
  const char *preset;
  char *text = NULL;
  tally_plan *plan = NULL;
  tally_error error = {.message = "out of memory"};
  if (tally_preset("beam", &preset, &error) == TALLY_OK &&
      asprintf(&text, "where idcpu >> 63 == 1\nsurvivors = count()\n%s", preset) >= 0) {
    tally_plan_create(&demo_schema, text, NULL, &plan, &error);
    free(text);
  }
  if (!plan) fprintf(stderr, "tally-demo: %s\n", error.message);
  return plan;
}

/* Leaves NULL for a target that will not run. Returns false if a required one is unusable. */
static bool open_targets(const char *named, tally_context **contexts) {
  const char *targets[MAX_TARGETS] = {"cpu", named ? named : "gpu", named ? NULL : "emu"};
  for (int i = 0; i < MAX_TARGETS && targets[i]; i++) {
    tally_context_info info;
    tally_error error;
    if (tally_context_create(targets[i], NULL, &contexts[i], &error) ||
        tally_context_describe(contexts[i], &info, &error)) {
      const bool required = i == 0 || named;
      fprintf(required ? stderr : stdout, "Cannot use %s: %s\n", targets[i], error.message);
      if (required) return false;
      continue;
    }
    if (*info.fallback) printf("%s chose %s: %s\n", targets[i], info.target, info.fallback);
    if (i == 0) {
      printf("Using cpu: %s, threads: %d\n", info.isa, info.threads);
    } else if (strcmp(info.target, "cpu") != 0) {
      printf("Using %s: %s\n", info.target, info.device);
    } else {
      tally_context_destroy(contexts[i]);
      contexts[i] = NULL;
    }
  }
  return true;
}

static bool run(const options *chosen, const tally_plan *plan, tally_context **contexts) {
  static const char *const headline[] = {"survivors",   "sigma_x",      "sigma_y", "emittance_x",
                                         "emittance_y", "dispersion_x", NULL};
  static simulation records[MAX_TARGETS];
  int count = 0;
  printf("Tracking %" PRId64 " particles for %" PRId64 " turns, with %d outputs after each\n",
         chosen->particles, chosen->turns, tally_plan_output_count(plan));
  fflush(stdout);
  for (int i = 0; i < MAX_TARGETS; i++) {
    tally_error error;
    if (!contexts[i]) continue;
    if (simulate(contexts[i], plan, chosen->particles, chosen->turns, &records[count++], &error)) {
      fprintf(stderr, "tally-demo: %s\n", error.message);
      return false;
    }
  }
  print_outputs(plan, records, count);
  print_history(plan, records, chosen->plan ? NULL : headline);
  print_throughput(records, count);
  return print_agreement(plan, records, count);
}

int main(int argc, char **argv) {
  const options chosen = parse_options(argc, argv);
  tally_plan *plan = chosen.plan ? plan_from_file(&demo_schema, chosen.plan) : default_plan();
  tally_context *contexts[MAX_TARGETS] = {0};
  const bool passed = plan && open_targets(chosen.target, contexts) && run(&chosen, plan, contexts);
  for (int i = 0; i < MAX_TARGETS; i++) tally_context_destroy(contexts[i]);
  tally_plan_destroy(plan);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
