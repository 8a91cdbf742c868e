// What things take on a device, and how that is measured.
#ifndef BK_RUNTIME_CALIBRATION_H
#define BK_RUNTIME_CALIBRATION_H

#include "breakeven.h"

struct bk_device;

// All in seconds.
typedef struct {
  double launch;
  double operation;         // with threads enough to fill the device
  double serial_operation;  // of a thread that runs alone
  double byte;              // read or written by a kernel
  double transfer;          // whatever its size; 0 on the host, as are the next two
  double upload_byte, download_byte;
  double compile;
} bk_costs;

// Runs a few small kernels and transfers. On the host that takes about ten milliseconds.
bool bk_measure_costs(bk_system *system, struct bk_device *device, int cpu_threads, bk_costs *costs,
                      bk_error *error);

// Whether they could have been measured, as a check on what comes from the disk.
bool bk_costs_are_sound(const bk_costs *costs);

#endif
