/* Landau damping of a Langmuir wave: an electrostatic particle-in-cell code in one dimension.
 *
 *   mpiexec -n 2 tally-example-landau diagnostics.tally out && python3 plot.py out landau.png
 *
 * Electrons move through fixed ions in a periodic box. Lengths are in Debye lengths, and times in
 * inverse plasma frequencies. Each rank has some of the particles, and the whole field. The code
 * computes no diagnostics itself: they all come from the plan file. */
#include <math.h>
#include <stdio.h>
#include <tally_mpi.h>

enum { CELLS = 64, PLACES = 64, BEAMS = 128, STEPS = 200 };
static const double wavenumber = 0.5, amplitude = 0.01, fastest = 6, dt = 0.1;
static const double pi = 3.14159265358979323846;

static struct particle {
  double x, v, weight, field;
} particles[PLACES * BEAMS];
static int count;
static double length;

/* A lattice in phase space, weighted by the distribution, has none of the noise of random samples.
 * Each beam is offset along x, so that they do not all cross the grid's nodes together. */
static void load_particles(int rank, int nranks) {
  length = 2 * pi / wavenumber;
  for (int p = rank; p < PLACES * BEAMS; p += nranks) {
    const int place = p % PLACES, beam = p / PLACES;
    const double dx = length / PLACES, dv = 2 * fastest / BEAMS;
    const double x = (place + fmod(beam * 0.618034, 1)) * dx, v = (beam + 0.5) * dv - fastest;
    const double f = (1 + amplitude * cos(wavenumber * x)) * exp(-v * v / 2) / sqrt(2 * pi);
    particles[count++] = (struct particle){x, v, f * dx * dv};
  }
}

/* Returns the node below x, and sets the share of the one above. */
static int locate(double x, double *share) {
  const double cell = x / length * CELLS;
  *share = cell - floor(cell);
  return (int)cell % CELLS;
}

/* Deposits the charge, solves Gauss's law, and gives each particle its field. */
static void solve_field(void) {
  double electrons[CELLS] = {0}, field[CELLS] = {0}, total = 0, mean = 0, share = 0;
  for (const struct particle *p = particles; p < particles + count; p++) {
    const int node = locate(p->x, &share);
    electrons[node] += (1 - share) * p->weight;
    electrons[(node + 1) % CELLS] += share * p->weight;
  }
  MPI_Allreduce(MPI_IN_PLACE, electrons, CELLS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  for (int node = 0; node < CELLS; node++) total += electrons[node];
  for (int node = 1; node < CELLS; node++) {
    field[node] = field[node - 1] + total / CELLS - (electrons[node - 1] + electrons[node]) / 2;
    mean += field[node] / CELLS;
  }
  for (struct particle *p = particles; p < particles + count; p++) {
    const int node = locate(p->x, &share);
    p->field = (1 - share) * field[node] + share * field[(node + 1) % CELLS] - mean;
  }
}

/* Leapfrog, with the velocities at whole steps. */
static void advance(void) {
  for (struct particle *p = particles; p < particles + count; p++) {
    p->v -= p->field * dt / 2;
    p->x = fmod(p->x + p->v * dt + length, length);
  }
  solve_field();
  for (struct particle *p = particles; p < particles + count; p++) p->v -= p->field * dt / 2;
}

/* Describes the particles to Tally, and records each step. */
static int simulate(const char *plan, const char *folder, tally_error *error) {
  const tally_schema schema = {(tally_column[]){{"x"}, {"v"}, {"w"}, {"E"}}, 4,
                               .params = (tally_param[]){{"k"}}, .nparams = 1};
  const struct particle *p = particles;
  const int64_t size[] = {sizeof *p};
  const tally_view views[] = {{&p->x, size}, {&p->v, size}, {&p->weight, size}, {&p->field, size}};
  tally_blocks *blocks = NULL;
  tally_recorder *out = NULL;
  int failed = tally_blocks_create(&schema, TALLY_HOST, &blocks, error) ||
               tally_blocks_add(blocks, &(tally_block){{count}, .views = views}, 1, error) ||
               tally_mpi_recorder_open(MPI_COMM_WORLD, &schema, plan, folder, NULL, &out, error);
  for (int step = 0; !failed && step <= STEPS; step++, advance())
    failed = tally_recorder_record(out, blocks, &(tally_value){wavenumber}, step, step * dt, error);
  tally_recorder_close(out);
  tally_blocks_destroy(blocks);
  return failed;
}

int main(int argc, char **argv) {
  int rank = 0, nranks = 0, threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &nranks);
  load_particles(rank, nranks);
  solve_field();
  tally_error error = {.message = "Usage: tally-example-landau PLAN FOLDER"};
  const int failed = argc != 3 || simulate(argv[1], argv[2], &error);
  if (failed && rank == 0) fprintf(stderr, "%s\n", error.message);
  MPI_Finalize();
  return failed;
}
