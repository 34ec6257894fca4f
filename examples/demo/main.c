/* tally-demo: a particle tracker whose diagnostics are chosen, and placed, at run time. */
#include "report.h"
#include "simulation.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, MAX_TARGETS = 3, MAX_PARTICLES = 100000000, MAX_TURNS = 1000000000 };

static const char usage[] =
    "Usage: tally-demo [--plan FILE] [--target NAME] [--particles N] [--turns N]\n"
    "Tracks a beam around a small ring. After every turn it drops the particles outside an\n"
    "aperture, and computes the diagnostics of the rest. The beam stays on the target.\n"
    "\n"
    "  --plan FILE     the diagnostics (default: the beam preset)\n"
    "  --target NAME   cpu, emu, gpu, gpu:N, auto or a list such as gpu,cpu; the CPU also runs,\n"
    "                  for comparison (default: cpu, and gpu and emu if they are usable)\n"
    "  --particles N   (default: 100000)\n"
    "  --turns N       (default: 50)\n"
    "\n"
    "A plan may use the columns x y t px py pt sx sy sz w and idcpu, and the parameters q,\n"
    "aperture and turn. See examples/halo.tally and examples/diagnostics.tally.\n"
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
      asprintf(&text, "survivors = count()\n%s", preset) >= 0) {
    tally_plan_create(&demo_schema, text, NULL, &plan, &error);
    free(text);
  }
  if (!plan) fprintf(stderr, "tally-demo: %s\n", error.message);
  return plan;
}

static tally_plan *plan_from_file(const char *path) {
  tally_plan *plan = NULL;
  tally_error error;
  if (tally_plan_load(&demo_schema, path, NULL, NULL, &plan, &error))
    fprintf(stderr, "%s\n", error.message);
  return plan;
}

/* These pass as exit statuses. */
typedef enum outcome { RAN = 0, FAILED = 1, LEFT_OUT = 77 } outcome;

/* `is_cpu` marks the run that the others are compared with. */
static outcome run_on(const char *target, bool is_cpu, const options *chosen,
                      const tally_plan *plan, simulation *record) {
  tally_context *context = NULL;
  tally_context_info info;
  tally_error error;
  if (tally_context_create(target, NULL, &context, &error) ||
      tally_context_describe(context, &info, &error)) {
    const bool required = is_cpu || chosen->target;
    fprintf(required ? stderr : stdout, "Cannot use %s: %s\n", target, error.message);
    tally_context_destroy(context);
    return required ? FAILED : LEFT_OUT;
  }
  if (*info.fallback) printf("%s chose %s: %s\n", target, info.target, info.fallback);
  outcome result = LEFT_OUT;
  if (is_cpu || strcmp(info.target, "cpu") != 0) {
    printf("Using %s: %s\n", info.target, is_cpu ? info.isa : info.device);
    fflush(stdout);
    result =
        simulate(context, plan, chosen->particles, chosen->turns, record, &error) ? FAILED : RAN;
    if (result == FAILED) fprintf(stderr, "tally-demo: %s\n", error.message);
  }
  tally_context_destroy(context);
  return result;
}

/* LLVM's runtime cannot drive both emu and a GPU in one process, so each target gets its own. An
 * application needs nothing of the kind: CPU and GPU contexts live side by side. */
static outcome run_apart(const char *target, bool is_cpu, const options *chosen,
                         const tally_plan *plan, simulation *record) {
  fflush(stdout);
  const pid_t child = fork();
  if (child == 0) exit((int)run_on(target, is_cpu, chosen, plan, record));
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    perror("tally-demo");
    return FAILED;
  }
  if (status == 0) return RAN;
  if (WIFEXITED(status)) return WEXITSTATUS(status) == LEFT_OUT ? LEFT_OUT : FAILED;
  fprintf(stderr, "tally-demo: the run on %s ended: %s\n", target, strsignal(WTERMSIG(status)));
  return FAILED;
}

static bool run(const options *chosen, const tally_plan *plan) {
  static const char *const headline[] = {"survivors",   "sigma_x",      "sigma_y", "emittance_x",
                                         "emittance_y", "dispersion_x", NULL};
  const char *targets[MAX_TARGETS] = {"cpu", chosen->target ? chosen->target : "gpu",
                                      chosen->target ? NULL : "emu"};
  simulation *records = mmap(NULL, MAX_TARGETS * sizeof *records, PROT_READ | PROT_WRITE,
                             MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (records == MAP_FAILED) {
    perror("tally-demo");
    return false;
  }
  printf("Tracking %" PRId64 " particles for %" PRId64 " turns, with %d outputs after each\n",
         chosen->particles, chosen->turns, tally_plan_output_count(plan));
  int count = 0;
  for (int i = 0; i < MAX_TARGETS && targets[i]; i++) {
    const outcome result = run_apart(targets[i], i == 0, chosen, plan, &records[count]);
    if (result == FAILED) return false;
    count += result == RAN;
  }
  print_outputs(plan, records, count);
  print_history(plan, records, chosen->plan ? NULL : headline);
  print_throughput(records, count);
  return print_agreement(plan, records, count);
}

int main(int argc, char **argv) {
  const options chosen = parse_options(argc, argv);
  tally_plan *plan = chosen.plan ? plan_from_file(chosen.plan) : default_plan();
  const bool passed = plan && run(&chosen, plan);
  tally_plan_destroy(plan);
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
