/* Gives what the public headers declare C linkage, and exports it. */
#ifndef TALLY_LINKAGE_H
#define TALLY_LINKAGE_H

#ifdef __GNUC__
#define TALLY_BEGIN_EXPORTS _Pragma("GCC visibility push(default)")
#define TALLY_END_EXPORTS _Pragma("GCC visibility pop")
#else
#define TALLY_BEGIN_EXPORTS
#define TALLY_END_EXPORTS
#endif

/* clang-format off */
#ifdef __cplusplus
#define TALLY_BEGIN_DECLARATIONS extern "C" { TALLY_BEGIN_EXPORTS
#define TALLY_END_DECLARATIONS TALLY_END_EXPORTS }
#else
#define TALLY_BEGIN_DECLARATIONS TALLY_BEGIN_EXPORTS
#define TALLY_END_DECLARATIONS TALLY_END_EXPORTS
#endif
/* clang-format on */

/* Follows the name of an enum that has values beyond its constants, which C++ must be told. */
#if defined(__cplusplus) && __cplusplus >= 201103L
#define TALLY_ANY_INT : int
#else
#define TALLY_ANY_INT
#endif

#endif
