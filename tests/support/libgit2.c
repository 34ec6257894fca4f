/* Spares each test the start of libgit2, which takes 15 ms to parse the system's certificates.
 * Criterion needs that library only for criterion/new/assert.h, which no test includes. */
int git_libgit2_init(void) { return 1; }
int git_libgit2_shutdown(void) { return 0; }
