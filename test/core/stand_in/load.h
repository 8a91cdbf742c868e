#ifndef BK_TEST_STAND_IN_LOAD_H
#define BK_TEST_STAND_IN_LOAD_H

#include <dlfcn.h>

#include "stand_in/stand_in.h"

// From now on the OpenCL backend finds the stand-in. NULL where there is no loader to forward to.
static inline stand_in_state *test_load_stand_in(void) {
  void *library = dlopen("build/stand_in/libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  return library ? dlsym(library, "stand_in") : NULL;
}

#endif
