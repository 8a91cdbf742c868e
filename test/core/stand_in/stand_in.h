// A libOpenCL.so.1 that forwards to the real one, poses as a GPU that is not at hand, and
// misbehaves as its driver is reported to. It shows that the workarounds answer the reports, and no
// more.
//
// A program that loads it finds its state under the name `stand_in`. For one that only has it on
// LD_LIBRARY_PATH, the first four members start as STAND_IN_DEVICE, STAND_IN_REFUSES, STAND_IN_FROM
// and STAND_IN_TO.
#ifndef BK_TEST_STAND_IN_H
#define BK_TEST_STAND_IN_H

#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
  // "m1"    mangles a fill that gives no event, takes 31 arguments, counts time in Mach ticks,
  //         shares only whole 16 KiB pages, and refuses a kernel with -48 as it is created
  // "mali"  refuses groups of over 64 threads with -5 as they are launched, copies host pages at
  //         each map, and is reset by a dispatch of over half a second
  // "iris"  shares only whole 4 KiB pages
  // "card"  has memory of its own
  const char *device;
  const char *refuses;    // any kernel whose source has this in it
  const char *from, *to;  // it miscompiles the first `from` in a source as `to`
  long group_limit;       // it refuses groups of more threads, beyond what the device itself does
  double thread_seconds;  // what it says that each thread of a dispatch takes; 0 for the real time

  atomic_long hidden_copies, dispatches, builds;
  atomic_bool was_reset;
} stand_in_state;

#endif
