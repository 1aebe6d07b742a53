/* Cuts the stream of samples into frames, and takes each through the stages. */
#include "model/hvt_classifier.h"

#include "dsp/hvt_crc.h"
#include "dsp/hvt_fft.h"
#include "dsp/hvt_fixed.h"
#include "dsp/hvt_mel.h"
#include "dsp/hvt_mfcc.h"
#include "model/hvt_network.h"

#define HOPS (HVT_FRAME_LENGTH / HVT_HOP)
#define BATCH 16
#define SPARE_BITS 8
#define SAMPLE_MASK (-(1 << SPARE_BITS))
#define NO_SAMPLES ((hvt_range){INT32_MAX, INT32_MIN})

/* Dropping all spare bits takes one instruction. `field` spends a second to keep three of them, for
 * its narrow bands at the floor under a loud sound outside them. */
#define LOUD_SHIFT (HVT_FRAME_LENGTH == 1024 ? 5 : SPARE_BITS)

/* The extremes of some slots. */
typedef struct {
    int32_t lowest;
    int32_t highest;
} hvt_range;

/* The last frame's worth of samples. Quiet ones stay in Q31, where the FFT's rounding is finest.
 * Loud ones give up spare bits, so that its sums fit. Neither form loses anything. */
static struct {
    int32_t samples[HVT_FRAME_LENGTH];
    bool loud;
} ring;

static struct {
    size_t taken;
    size_t frames;
    hvt_range hop_ranges[HOPS];
    hvt_range range;
    hvt_band_trace_q7 *trace;
} clip;

static hvt_range joined(hvt_range a, hvt_range b) {
    return (hvt_range){hvt_min(a.lowest, b.lowest), hvt_max(a.highest, b.highest)};
}

static size_t at_most(size_t count, size_t limit) {
    return count < limit ? count : limit;
}

HVT_INLINE void widen(hvt_range *range, int32_t lower, int32_t higher) {
    if (HVT_RARELY(lower < range->lowest)) {
        range->lowest = lower;
        HVT_OPAQUE(range->lowest);
    }
    if (HVT_RARELY(higher > range->highest)) {
        range->highest = higher;
        HVT_OPAQUE(range->highest);
    }
}

HVT_INLINE int32_t sample_of(int32_t slot, bool loud) {
    return (slot & SAMPLE_MASK) >> (loud ? LOUD_SHIFT : 0);
}

/* Ordering two slots first takes three comparisons in place of four. */
HVT_INLINE void store_pair(const int32_t *slots, int32_t *next, bool loud, hvt_range *range) {
    int32_t first = slots[0], second = slots[2];
    next[0] = sample_of(first, loud);
    next[1] = sample_of(second, loud);
    if (first < second) {
        widen(range, first, second);
    } else {
        widen(range, second, first);
    }
}

HVT_INLINE hvt_range store_samples(const int32_t *slots, size_t count, int32_t *next, bool loud,
                                   hvt_range range) {
    const int32_t *end = next + count;
    HVT_UNROLL(2)
    for (size_t batch = BATCH; batch > 1; batch /= 8) {
        for (const int32_t *last = end - count % batch; next != last;
             next += batch, slots += 2 * batch) {
            HVT_UNROLL(BATCH)
            for (size_t i = 0; i < batch; i += 2) {
                store_pair(slots + 2 * i, next + i, loud, &range);
            }
        }
    }
    if (next != end) {
        widen(&range, *slots, *slots);
        *next = sample_of(*slots, loud);
    }
    return range;
}

static void set_loud(bool loud) {
    if (loud == ring.loud) {
        return;
    }
    ring.loud = loud;
    if (loud) {
        HVT_UNROLL(8)
        for (size_t i = 0; i < HVT_FRAME_LENGTH; i++) {
            ring.samples[i] >>= LOUD_SHIFT;
        }
    } else {
        HVT_UNROLL(8)
        for (size_t i = 0; i < HVT_FRAME_LENGTH; i++) {
            ring.samples[i] *= 1 << LOUD_SHIFT;
        }
    }
}

static hvt_frame ready_frame(void) {
    hvt_range range = NO_SAMPLES;
    for (size_t hop = 0; hop < HOPS; hop++) {
        range = joined(range, clip.hop_ranges[hop]);
    }
    int32_t low = (range.lowest & SAMPLE_MASK) / 2, high = (range.highest & SAMPLE_MASK) / 2;
    set_loud(high - low > HVT_FFT_RING_LIMIT);
    return (hvt_frame){.ring = ring.samples,
                       .start = clip.frames * HVT_HOP,
                       .ring_shift = ring.loud ? LOUD_SHIFT : 0,
                       .middle_q31 = high + low,
                       .swing_q31 = high - low};
}

static void finish_frame(void) {
    hvt_frame frame = ready_frame();
    int32_t bands_q16[HVT_BAND_COUNT];
    int32_t floor_q16 = hvt_mel_bands(&frame, bands_q16);
    hvt_mfcc_add(clip.frames, bands_q16, floor_q16);
    for (size_t band = 0; clip.trace != NULL && band < HVT_BAND_COUNT; band++) {
        (*clip.trace)[clip.frames][band] =
            (int16_t)hvt_round_shift(hvt_max(bands_q16[band], floor_q16), 9);
    }
    clip.frames++;
}

void hvt_classifier_start(hvt_band_trace_q7 *trace) {
    clip.taken = 0;
    clip.frames = 0;
    clip.range = NO_SAMPLES;
    clip.trace = trace;
    hvt_mfcc_start();
}

size_t hvt_classifier_feed(const int32_t *slots, size_t count) {
    count = at_most(count, HVT_SAMPLE_RATE - clip.taken);
    for (size_t done = 0; done < count;) {
        size_t in_hop = clip.taken % HVT_HOP;
        size_t in_ring = (clip.taken + HVT_FFT_ORIGIN) % HVT_FRAME_LENGTH;
        size_t run = at_most(count - done, at_most(HVT_HOP - in_hop, HVT_FRAME_LENGTH - in_ring));
        hvt_range *hop_range = &clip.hop_ranges[clip.taken / HVT_HOP % HOPS];
        if (in_hop == 0) {
            *hop_range = NO_SAMPLES;
        }
        int32_t *next = ring.samples + in_ring;
        *hop_range = ring.loud ? store_samples(slots + 2 * done, run, next, true, *hop_range)
                               : store_samples(slots + 2 * done, run, next, false, *hop_range);
        clip.range = joined(clip.range, *hop_range);
        clip.taken += run;
        done += run;
        if (clip.taken == clip.frames * HVT_HOP + HVT_FRAME_LENGTH) {
            finish_frame();
        }
    }
    return count;
}

bool hvt_classifier_full(void) {
    return clip.taken == HVT_SAMPLE_RATE;
}

void hvt_classifier_decide(hvt_decision *decision) {
    decision->frames = (uint32_t)clip.frames;
    decision->lowest_sample = clip.range.lowest >> SPARE_BITS;
    decision->highest_sample = clip.range.highest >> SPARE_BITS;
    hvt_mfcc_finish(decision->features_q16, decision->mean_bands_q16);
    hvt_network_decide(decision);
}

static const int32_t bands_constants[] = {HVT_BANDS_CONSTANTS};
static const int32_t features_constants[] = {HVT_FEATURES_CONSTANTS};
static const int32_t error_constants[] = {HVT_ERROR_CONSTANTS};
static const int32_t class_constants[] = {HVT_CLASS_CONSTANTS};

uint32_t hvt_classifier_checksum(hvt_stage stage) {
    switch (stage) {
    case HVT_STAGE_BANDS:
        return hvt_mel_checksum(
            hvt_fft_checksum(hvt_crc32(0, bands_constants, sizeof bands_constants)));
    case HVT_STAGE_FEATURES:
        return hvt_mfcc_checksum(hvt_crc32(0, features_constants, sizeof features_constants));
    case HVT_STAGE_ERROR:
        return hvt_network_error_checksum(hvt_crc32(0, error_constants, sizeof error_constants));
    default:
        return hvt_network_class_checksum(hvt_crc32(0, class_constants, sizeof class_constants));
    }
}
