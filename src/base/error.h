// How every part of the core reports failure.
#ifndef BK_BASE_ERROR_H
#define BK_BASE_ERROR_H

#include <stdbool.h>

typedef enum {
  BK_OK,
  BK_ERROR_INVALID,      // the caller's request or IR is malformed
  BK_ERROR_LIMIT,        // a stated limit was passed
  BK_ERROR_MEMORY,       // host or device memory ran out
  BK_ERROR_UNAVAILABLE,  // no such driver or device
  BK_ERROR_UNSUPPORTED,  // this device cannot run this program
  BK_ERROR_COMPILE,      // the driver refused generated code
  BK_ERROR_DEVICE,       // a driver call failed or the context was lost
  BK_ERROR_KERNEL,       // the kernel itself reported a fault
  BK_ERROR_CANCELLED,
  BK_ERROR_MISMATCH,  // a GPU's result was not the host's; only ever a warning
} bk_status;

typedef struct {
  bk_status status;
  char message[512];
} bk_error;

// Fills `error`, which may be NULL, and returns false so that callers can `return bk_fail(...)`.
bool bk_fail(bk_error *error, bk_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool bk_fail_memory(bk_error *error);

#endif
