#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool bk_fail(bk_error *error, bk_status status, const char *format, ...) {
  if (!error) return false;
  va_list arguments;
  va_start(arguments, format);
  error->status = status;
  (void)vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return false;
}

bool bk_fail_memory(bk_error *error) {
  return bk_fail(error, BK_ERROR_MEMORY, "out of host memory");
}
