/* The version of these headers. tally_version() gives that of the library. The build, the packages
 * and the library all take it from the three numbers here. */
#ifndef TALLY_VERSION_H
#define TALLY_VERSION_H

#define TALLY_VERSION_MAJOR 0
#define TALLY_VERSION_MINOR 2
#define TALLY_VERSION_PATCH 0

/* For #if. */
#define TALLY_VERSION_AT_LEAST(major, minor, patch)                                                \
  (TALLY_VERSION_MAJOR != (major)   ? TALLY_VERSION_MAJOR > (major)                                \
   : TALLY_VERSION_MINOR != (minor) ? TALLY_VERSION_MINOR > (minor)                                \
                                    : TALLY_VERSION_PATCH >= (patch))

/* "major.minor.patch" */
#define TALLY_VERSION_STRING                                                                       \
  TALLY_VERSION_OF(TALLY_VERSION_MAJOR, TALLY_VERSION_MINOR, TALLY_VERSION_PATCH)
#define TALLY_VERSION_OF(major, minor, patch) TALLY_VERSION_QUOTED(major, minor, patch)
#define TALLY_VERSION_QUOTED(major, minor, patch) #major "." #minor "." #patch

#endif
