/* Copies through pinned host memory that the device keeps for the purpose. A GPU's copy from or to
 * any other memory makes the host wait. Nothing here is collective. */
#ifndef STOA_DEVICE_STAGING_H
#define STOA_DEVICE_STAGING_H

#include "device/device.h"

/** The most for each direction. It is allocated as needed, and is outside the device's accounts. */
enum { STAGING_BYTES = 128 << 20 };

/** Queued, but `from` may be changed at once. Syncs only when the staging memory is full. */
void staging_upload(Device *device, void *to, const void *from, size_t bytes);
/** Room for `bytes`, at most STAGING_BYTES, to download into; or NULL if the device's copies do not
 *  queue. The device owns it, and the next call may replace it. */
void *staging_inbox(Device *device, size_t bytes);

#endif
