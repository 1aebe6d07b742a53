/* The microphone's sound, buffer by buffer: start-up discarded, live slot picked, faults named. */
#ifndef HVT_MICROPHONE_H
#define HVT_MICROPHONE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const int32_t *slots; /* the live channel is slots[0], slots[2] and so on */
    size_t frames;        /* zero where there is only a fault to report */
    uint8_t faults;       /* HVT_MIC_FAULT_*, without clipping; after an overrun comes a gap */
    uint32_t lost_frames;
} hvt_sound;

/* For the boot, when the microphone is off. */
void hvt_microphone_reset(void);

/* Each does nothing where the microphone is already so. */
void hvt_microphone_on(void);
void hvt_microphone_off(void);

/* False if there is nothing to report yet. The sound is valid until the next call. */
bool hvt_microphone_read(hvt_sound *sound);

/* HVT_SLOT_*, as of the latest buffer. */
uint8_t hvt_microphone_slot(void);

static inline int32_t hvt_slot_sample(int32_t slot) {
    return slot >> 8;
}

/* Within one per cent of full scale. */
static inline bool hvt_sample_clips(int32_t sample) {
    const int32_t limit = (1 << 23) / 100 * 99;
    return sample >= limit || sample <= -limit;
}

#endif
