/* Two slots in flash for models that a host has sent. A new model goes into the slot that is not in
 * use, and counts only once it is checked and sealed. So whenever the power or the link fails, the
 * old model or the new one runs. */
#ifndef HVT_SLOTS_H
#define HVT_SLOTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/hvt_loader.h"

/* Finds the current model. Needed at boot. */
void hvt_slots_boot(void);

/* That of the newest sealed slot which passes the loader's checks, or else the built-in one. What
 * it points to changes with hvt_slots_commit, so no clip may be under way then. */
const hvt_model *hvt_current_model(void);

/* The largest model that a slot takes, or 0 if the partition table has no slots. */
uint32_t hvt_slots_room_bytes(void);

/* Writes a piece of a new model. Pieces come in order and without gaps, and one at offset 0 starts
 * afresh. False if the flash fails or the piece does not fit. */
bool hvt_slots_write(uint32_t offset, const void *bytes, size_t size);

/* Checks the `size` bytes written, and makes them the current model if `status` is then
 * HVT_LOAD_DONE. False if the flash fails. */
bool hvt_slots_commit(uint32_t size, hvt_load_status *status);

#endif
