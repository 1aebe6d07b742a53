/* A contact: a host or a time server tells the sensor the time. */
#ifndef HVT_CONTACT_H
#define HVT_CONTACT_H

#include "app/hvt_retained.h"

typedef enum { HVT_CONTACT_TAKEN, HVT_CONTACT_REFUSED, HVT_CONTACT_FLASH_FAILED } hvt_contact;

/* Sets the clock and learns its drift, unless the clock contradicts that time. Such a time is taken
 * only if a person has `confirmed` it, or if the contact of an earlier visit said the same. Either
 * way it is logged, so that the host can correct the records' times. The microphone must be off. */
hvt_contact hvt_contact_offer(hvt_retained *state, uint64_t time_ms, bool confirmed);

#endif
