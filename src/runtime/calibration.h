// Measures what things take on a device.
#ifndef BK_RUNTIME_CALIBRATION_H
#define BK_RUNTIME_CALIBRATION_H

#include "breakeven.h"
#include "placement/costs.h"

struct bk_device;

// Runs a few small kernels and transfers. On the host that takes about ten milliseconds.
bool bk_measure_costs(bk_system *system, struct bk_device *device, int cpu_threads, bk_costs *costs,
                      bk_error *error);

// Whether they could have been measured, as a check on what comes from the disk.
bool bk_costs_are_sound(const bk_costs *costs);

#endif
