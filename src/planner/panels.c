/* Register blocking for moments: covers a covariance matrix with panels of at most 3 by 3.
 *
 * The columns are divided into groups of up to three, called sides, and columns that meet in a
 * covariance are kept together. Each side gets a panel on the diagonal. Two sides get a rectangular
 * panel if a covariance joins them. So all covariances of six columns take two triangles and one
 * rectangle. */
#include "planner/assemble.h"

#include <stdlib.h>

/* A column or a pair, sorted by what it belongs to. */
typedef struct member {
  int32_t group, subgroup, number;
} member;

static int compare_members(const void *left, const void *right) {
  const member *a = left;
  const member *b = right;
  if (a->group != b->group) return a->group - b->group;
  return a->subgroup != b->subgroup ? a->subgroup - b->subgroup : a->number - b->number;
}

static int32_t find_root(int32_t *parent, int32_t column) {
  while (parent[column] != column) column = parent[column] = parent[parent[column]];
  return column;
}

/* Sorts the columns so that each set connected by covariances is consecutive. `subgroup` identifies
 * the set. Lone columns come first, so that the others are the latest in cache for the rectangles.
 */
static member *connected_columns(tally_compiler *compiler, const tally_accumulator *accumulator) {
  const int32_t ncolumns = accumulator->form.nextras;
  int32_t *parent = TALLY_SCRATCH(compiler, int32_t, ncolumns);
  member *columns = TALLY_SCRATCH(compiler, member, ncolumns);
  for (int32_t c = 0; c < ncolumns; c++) {
    parent[c] = c;
    columns[c] = (member){.number = c};
  }
  for (int32_t p = ncolumns; p < accumulator->form.npairs; p++) {
    const tally_pair pair = accumulator->pairs[p];
    const int32_t root = find_root(parent, pair.a);
    parent[find_root(parent, pair.b)] = root;
    columns[pair.a].group = columns[pair.b].group = 1;
  }
  for (int32_t c = 0; c < ncolumns; c++) columns[c].subgroup = find_root(parent, c);
  qsort(columns, ncolumns, sizeof *columns, compare_members);
  return columns;
}

/* Where a column is: side a of this panel, at this position. */
typedef struct seat {
  int32_t panel, position;
} seat;

static tally_panel *add_panel(tally_accumulator *accumulator, tally_panel_shape shape) {
  tally_panel *panel = &accumulator->panels[accumulator->npanels++];
  panel->shape = shape;
  for (int i = 0; i < TALLY_PANEL_SIDE; i++)
    for (int j = 0; j < TALLY_PANEL_SIDE; j++) panel->pair[i][j] = TALLY_NONE;
  return panel;
}

static void deal_columns(tally_accumulator *accumulator, const member *columns, seat *seats) {
  const int32_t ncolumns = accumulator->form.nextras;
  tally_panel *panel = add_panel(accumulator, TALLY_PANEL_DIAGONAL);
  for (int32_t c = 0; c < ncolumns; c++) {
    /* A set starts a new side unless all of it fits the room that is left. */
    const int32_t beyond = c + TALLY_PANEL_SIDE - panel->na;
    const bool starts_set = c > 0 && columns[c - 1].subgroup != columns[c].subgroup;
    const bool spills = beyond < ncolumns && columns[beyond].subgroup == columns[c].subgroup;
    if (panel->na == TALLY_PANEL_SIDE || (starts_set && spills))
      panel = add_panel(accumulator, TALLY_PANEL_DIAGONAL);
    const int32_t column = columns[c].number;
    const int32_t position = panel->na++;
    seats[column] = (seat){accumulator->npanels - 1, position};
    panel->nb = panel->na;
    panel->a[position] = panel->b[position] = panel->pair[position][position] = column;
  }
}

static tally_panel *add_rectangle(tally_accumulator *accumulator, const tally_panel *a,
                                  const tally_panel *b) {
  tally_panel *panel = add_panel(accumulator, TALLY_PANEL_RECTANGLE);
  panel->na = a->na;
  panel->nb = b->na;
  for (int i = 0; i < TALLY_PANEL_SIDE; i++) {
    panel->a[i] = a->a[i];
    panel->b[i] = b->a[i];
  }
  return panel;
}

/* The seats of a pair's columns, the earlier first. */
static void seat_pair(const seat *seats, tally_pair pair, seat *first, seat *second) {
  const seat a = seats[pair.a];
  const seat b = seats[pair.b];
  const bool in_order = a.panel != b.panel ? a.panel < b.panel : a.position < b.position;
  *first = in_order ? a : b;
  *second = in_order ? b : a;
}

static void place_pairs(tally_compiler *compiler, tally_accumulator *accumulator,
                        const seat *seats) {
  const int32_t ncolumns = accumulator->form.nextras;
  const int32_t count = accumulator->form.npairs - ncolumns;
  member *pairs = TALLY_SCRATCH(compiler, member, count);
  seat a;
  seat b;
  for (int32_t p = 0; p < count; p++) {
    seat_pair(seats, accumulator->pairs[ncolumns + p], &a, &b);
    pairs[p] = (member){a.panel, b.panel, ncolumns + p};
  }
  qsort(pairs, count, sizeof *pairs, compare_members);

  tally_panel *panel = NULL;
  for (int32_t p = 0; p < count; p++) {
    seat_pair(seats, accumulator->pairs[pairs[p].number], &a, &b);
    if (a.panel == b.panel) {
      panel = &accumulator->panels[a.panel];
      panel->shape = TALLY_PANEL_TRIANGLE;
    } else if (p == 0 || pairs[p - 1].group != a.panel || pairs[p - 1].subgroup != b.panel) {
      panel =
          add_rectangle(accumulator, &accumulator->panels[a.panel], &accumulator->panels[b.panel]);
    }
    panel->pair[a.position][b.position] = pairs[p].number;
  }
}

void tally_assemble_panels(tally_compiler *compiler, tally_accumulator *accumulator,
                           tally_plan *plan) {
  /* Every panel holds at least one pair, so there are no more panels than pairs. */
  accumulator->panels = TALLY_KEEP(compiler, plan, tally_panel, accumulator->form.npairs);
  seat *seats = TALLY_SCRATCH(compiler, seat, accumulator->form.nextras);
  deal_columns(accumulator, connected_columns(compiler, accumulator), seats);
  place_pairs(compiler, accumulator, seats);
}
