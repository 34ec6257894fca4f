/* Lets LLVM's OpenMP runtime share a process with Intel's, or with another copy of itself. */
#ifndef TALLY_OFFLOAD_RUNTIME_REGISTRATION_H
#define TALLY_OFFLOAD_RUNTIME_REGISTRATION_H

/* Calls `start`, a function of the runtime that makes it start, so that the runtime neither sees
 * those that started earlier nor is seen by later ones. One thread at a time may call this. */
void tally_start_unregistered(int (*start)(void));

#endif
