#include "harness/counts.h"

#include "gpusim.h"
#include "harness/budgets.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* What an H100 can issue in the time that it moves a byte: each of 132 multiprocessors issues for 4
 * warps of 32 lanes in a cycle, at 1.755 GHz, and its memory gives 3 TB/s. */
static const double SLOTS_PER_BYTE = 132 * 4 * 32 * 1.755e9 / 3e12;

static gpusim_node *simulator(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  gpusim_node *(*node)(void) = driver ? (gpusim_node * (*)(void)) dlsym(driver, "gpusim") : NULL;
  if (driver) dlclose(driver);
  return node ? node() : NULL;
}

bool bench_is_simulated(void) { return simulator() != NULL; }

void bench_counts_start(void) {
  simulator()->settings.replays = false;
  printf("Counts for each element, on a simulated GPU. They are not timings.\n"
         "The budget is the %.1f issue slots that an H100 has for each byte of the data.\n\n",
         SLOTS_PER_BYTE);
  static const char heading[] = "%-40s %8s %7s %7s %9s %7s %7s %8s %4s %9s %4s\n";
  printf(heading, "", "", "issue", "team", "bank", "32-byte", "", "share of", "", "team per", "");
  printf(heading, "case", "elements", "slots", "bytes", "conflicts", "sectors", "atomics", "budget",
         "goal", "data byte", "goal");
}

static const bench_budget *budget_of(const bench_trial *trial, const bench_entry *entry) {
  const bench_budget *budget = bench_budget_of(trial->spec->name);
  return budget && strcmp(budget->contender, entry->name) == 0 ? budget : NULL;
}

static void print_row(const bench_trial *trial, const bench_entry *entry, gpusim_cost cost) {
  const double elements = (double)trial->data.elements;
  char label[BENCH_LABEL_BYTES], title[2 * BENCH_LABEL_BYTES];
  snprintf(title, sizeof title, "%s %s", trial->spec->name, bench_label(entry, label));
  printf("%-40s %8.0f %7.1f %7.1f %9.3f %7.3f %7.3f", title, elements,
         (double)cost.issue_slots / elements, (double)cost.team_bytes / elements,
         (double)cost.bank_conflicts / elements, (double)cost.sectors / elements,
         (double)cost.atomics / elements);
  const bench_budget *budget = budget_of(trial, entry);
  const double share = (double)cost.issue_slots / ((double)trial->bytes * SLOTS_PER_BYTE);
  const double team_bytes = (double)cost.team_bytes / (double)trial->bytes;
  if (budget)
    printf(" %8.2f %4.2f %9.1f %4.0f %s", share, budget->share, team_bytes, budget->team_bytes,
           share <= budget->share && team_bytes < budget->team_bytes ? "met" : "missed");
  else if (trial->bytes && !entry->no_data)
    printf(" %8.2f %4s %9.1f", share, "", team_bytes);
  putchar('\n');
  fflush(stdout);
}

bench_problem bench_counts_print(const bench_trial *trial, bool only_goals) {
  gpusim_node *node = simulator();
  double answers[BENCH_MAX_ANSWERS];
  for (const bench_entry *entry = trial->entries; entry < trial->entries + trial->nentries;
       entry++) {
    if (only_goals && !budget_of(trial, entry)) continue;
    node->counters.cost = (gpusim_cost){0};
    node->settings.counts = true;
    const bench_problem problem = entry->run(entry->state, answers);
    node->settings.counts = false;
    if (problem) return problem;
    print_row(trial, entry, node->counters.cost);
  }
  return NULL;
}
