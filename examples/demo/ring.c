/* Eight FODO cells of thin lenses and bends, one sextupole, one RF cavity and a collimator. Lengths
 * are in metres, t is the delay times c, and pt is minus the relative energy deviation. */
#include "ring.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 8 };
static const double HALF_CELL = 5, FOCUSING = 1 / 3.2, DEFOCUSING = -1 / 3.3, BEND = M_PI / CELLS;
static const double SEXTUPOLE = 1.5, CAVITY = 0.003, SPIN_TUNE = 3.71;
static const double PROTONS = 1e10;
static const uint64_t VALID = UINT64_C(1) << 63;

/* RMS sizes at injection. They do not quite match the ring, so the beam breathes. */
static const double INJECTED[] = {
    [X] = 4e-3, [Y] = 2e-3, [T] = 0.05, [PX] = 3e-4, [PY] = 4e-4, [PT] = 6e-4};

static double normal(unsigned short state[3]) {
  const double radius = sqrt(-2 * log(1 - erand48(state)));
  return radius * cos(2 * M_PI * erand48(state));
}

bool beam_create(beam *particles, int64_t count) {
  *particles = (beam){.count = count, .idcpu = calloc((size_t)count, sizeof(uint64_t))};
  if (!particles->idcpu) return false;
  double **real = particles->real;
  for (int c = 0; c < REAL_COLUMNS; c++) {
    real[c] = calloc((size_t)count, sizeof(double));
    if (!real[c]) return false;
  }
  unsigned short state[3] = {1, 2, 3};
  for (int64_t i = 0; i < count; i++) {
    for (int c = X; c <= PT; c++) real[c][i] = INJECTED[c] * normal(state);
    const double tilt = 0.5 + 0.1 * normal(state), phase = 0.2 * normal(state);
    real[SX][i] = sin(tilt) * sin(phase);
    real[SY][i] = cos(tilt);
    real[SZ][i] = sin(tilt) * cos(phase);
    real[W][i] = PROTONS / (double)count * (0.5 + erand48(state));
    particles->idcpu[i] = VALID | (uint64_t)i;
  }
  return true;
}

void beam_destroy(beam *particles) {
  for (int c = 0; c < REAL_COLUMNS; c++) free(particles->real[c]);
  free(particles->idcpu);
}

static void quadrupole(double *p, double strength) {
  p[PX] -= strength * p[X];
  p[PY] += strength * p[Y];
}

static void drift(double *p, double length) {
  p[X] += length * p[PX];
  p[Y] += length * p[PY];
}

/* From the middle of one quadrupole to the middle of the next. */
static void half_cell(double *p, double first, double second) {
  quadrupole(p, first / 2);
  drift(p, HALF_CELL / 2);
  p[PX] -= BEND * p[PT];
  p[T] += BEND * p[X];
  drift(p, HALF_CELL / 2);
  quadrupole(p, second / 2);
}

static const char *const NAMES[] = {"x", "y", "t", "px", "py", "pt"};

/* The cells are linear, so each coordinate after them is a sum over those before. */
static void write_cells(FILE *text, int coordinate) {
  fprintf(text, "new_%s = 0", NAMES[coordinate]);
  for (int from = X; from <= PT; from++) {
    double p[PT + 1] = {0};
    p[from] = 1;
    for (int cell = 0; cell < CELLS; cell++) {
      half_cell(p, FOCUSING, DEFOCUSING);
      half_cell(p, DEFOCUSING, FOCUSING);
    }
    if (p[coordinate] != 0)
      fprintf(text, " + %.17g * %s%s", p[coordinate], from >= PX ? "_" : "", NAMES[from]);
  }
  fputc('\n', text);
}

char *ring_turn_text(void) {
  char *string = NULL;
  size_t length;
  FILE *text = open_memstream(&string, &length);
  if (!text) return NULL;
  fprintf(text, "_px = px - %.17g * (x^2 - y^2)\n", SEXTUPOLE);
  fprintf(text, "_py = py + %.17g * x * y\n", 2 * SEXTUPOLE);
  fprintf(text, "_pt = pt + %.17g * t\n", CAVITY);
  for (int coordinate = X; coordinate <= PT; coordinate++) write_cells(text, coordinate);
  fprintf(text,
          "_angle = 2 * pi * %.17g * (1 - _pt)\n"
          "new_sx = cos(_angle) * sx + sin(_angle) * sz\n"
          "new_sy = sy\n"
          "new_sz = cos(_angle) * sz - sin(_angle) * sx\n",
          SPIN_TUNE);
  const bool failed = ferror(text);
  if (fclose(text) == 0 && !failed) return string;
  free(string);
  return NULL;
}
