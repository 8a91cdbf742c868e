// What things take on a device. runtime/calibration.c measures them.
#ifndef BK_PLACEMENT_COSTS_H
#define BK_PLACEMENT_COSTS_H

enum { BK_MAX_GPUS = 4 };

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

typedef struct {
  bk_costs one_thread, all_threads;
} bk_host_costs;

#endif
