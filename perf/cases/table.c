/* The whole reductions and Hausdorff distances, with the speed that Tally aims for in each. */
#include "cases/workloads.h"

/* Two contexts that do identical work differ by a few percent, through where their memory lies. */
#define SAME_WITHIN_NOISE 1.05

/* clang-format off */
static const bench_case cases[] = {
    {"beam46/8M/malloc", &bench_beam46, .size = 1 << 23,
     .goals = {{"floor", BENCH_TIME_AT_MOST, 1.35},
               {"amrex-simd", BENCH_SPEED_AT_LEAST, 1.5, BENCH_ON_ONE_THREAD},
               {"amrex-simd", BENCH_SPEED_AT_LEAST, 1, BENCH_ON_MANY_THREADS}}},
    {"beam46/8M/allocate", &bench_beam46, .size = 1 << 23, .placement = BENCH_ALLOCATE,
     .goals = {{"floor", BENCH_TIME_AT_MOST, 1.2}}},
    {"beam46/10k/malloc", &bench_beam46, .size = 10000,
     .goals = {{"amrex-simd", BENCH_SPEED_AT_LEAST, 1.3, BENCH_ON_ONE_THREAD},
               {"amrex-simd", BENCH_SPEED_AT_LEAST, 1, BENCH_ON_MANY_THREADS}}},
    {"beam46/10k/allocate", &bench_beam46, .size = 10000, .placement = BENCH_ALLOCATE},
    {"beam46-valid/8M", &bench_beam46_valid, .size = 1 << 23},
    {"beam46-valid/10k", &bench_beam46_valid, .size = 10000},
    {"beam-x/8M", &bench_beam_x, .size = 1 << 23,
     .goals = {{"floor", BENCH_TIME_AT_MOST, 1.25}}},

    {"mesh5/box16", &bench_mesh5, .size = 256, .box = 16,
     .goals = {{"amrex", BENCH_SPEED_AT_LEAST, 2.5}}},
    {"mesh5/box64", &bench_mesh5, .size = 256, .box = 64,
     .goals = {{"amrex", BENCH_SPEED_AT_LEAST, 2.5}}},
    {"cfl/box64", &bench_cfl, .size = 256, .box = 64,
     .goals = {{"fused", BENCH_TIME_AT_MOST, 1.5}}},
    {"integral/box64", &bench_integral, .size = 256, .box = 64,
     .goals = {{"fused", BENCH_TIME_AT_MOST, 1.5}}},

    {"latency/sum100", &bench_sum, .size = 100, .rivals = BENCH_EMPTY_REGION,
     .goals = {{"empty-region", BENCH_TIME_AT_MOST, 1}}},
    {"threads/sum", &bench_sum, .size = 1 << 8, .last_size = 1 << 22, .rivals = BENCH_ONE_THREAD,
     .goals = {{"one-thread", BENCH_TIME_AT_MOST, SAME_WITHIN_NOISE}}},
    {"threads/beam", &bench_beam46, .size = 1 << 7, .last_size = 1 << 17, .rivals = BENCH_ONE_THREAD,
     .goals = {{"one-thread", BENCH_TIME_AT_MOST, SAME_WITHIN_NOISE}}},

    {"hausdorff/tracks/500x100", &bench_tracks, .size = 500, .box = 100, .rivals = BENCH_OWN_RIVALS,
     .goals = {{"brute-force", BENCH_SPEED_AT_LEAST, 3}}},
    {"hausdorff/tracks/100x100", &bench_tracks, .size = 100, .box = 100,
     .rivals = BENCH_OWN_RIVALS_AND_PEERS,
     .goals = {{"brute-force", BENCH_SPEED_AT_LEAST, 3},
               {"scipy", BENCH_SPEED_AT_LEAST, 300, BENCH_ON_ONE_THREAD}}},
    {"hausdorff/clouds/500x100", &bench_clouds, .size = 500, .box = 100, .rivals = BENCH_OWN_RIVALS,
     .goals = {{"brute-force", BENCH_SPEED_AT_LEAST, 0.85}}},
    {"hausdorff/clouds/6000x10", &bench_clouds, .size = 6000, .box = 10, .rivals = BENCH_OWN_RIVALS,
     .goals = {{"brute-force", BENCH_SPEED_AT_LEAST, 0.85}}},
    {"hausdorff/tracks/100x10", &bench_tracks, .size = 100, .box = 10, .rivals = BENCH_OWN_RIVALS,
     .goals = {{"brute-force", BENCH_SPEED_AT_LEAST, 0.85}}},

    /* The goals of these are for an H100 or H200. */
    {"sum/256M", &bench_sum, .size = 1 << 28, .placement = BENCH_DEVICE,
     .goals = {{"cub", BENCH_SPEED_AT_LEAST, 0.95}}},
    {"beam46/64M", &bench_beam46, .size = 1 << 26, .placement = BENCH_DEVICE,
     .goals = {{"copy", BENCH_SPEED_AT_LEAST, 0.7}}},
    {"beam46/10k", &bench_beam46, .size = 10000, .placement = BENCH_DEVICE,
     .goals = {{"tally", BENCH_MICROSECONDS_AT_MOST, 40}}},
    {"mesh5/box32", &bench_mesh5, .size = 512, .box = 32, .placement = BENCH_DEVICE,
     .goals = {{"copy", BENCH_SPEED_AT_LEAST, 0.6}}},
    {"cfl/box64", &bench_cfl, .size = 256, .box = 64, .placement = BENCH_DEVICE},
    {"integral/box64", &bench_integral, .size = 256, .box = 64, .placement = BENCH_DEVICE},
    {"hausdorff/clouds/6000x100", &bench_clouds, .size = 6000, .box = 100,
     .placement = BENCH_DEVICE, .rivals = BENCH_OWN_RIVALS,
     .goals = {{"tally", BENCH_MICROSECONDS_AT_MOST, 240000}}}, /* 1,500 G pairs/s */
};
/* clang-format on */

BENCH_REGISTER { bench_add_table(cases, BENCH_COUNT(cases)); }
