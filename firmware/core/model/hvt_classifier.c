/* Cuts the stream of samples into frames, and takes each through the stages.
 *
 * The ring holds its samples in one of two forms. Quiet ones stay in Q31, where the FFT's rounding
 * is finest. Loud ones are shifted down into their spare low bits, so that the FFT's sums fit.
 * Neither form loses anything. */
#include "model/hvt_classifier.h"

#include "dsp/hvt_fixed.h"
#include "dsp/hvt_mel.h"

#define HOPS (HVT_FRAME_LENGTH / HVT_HOP)
#define BATCH 16
#define SPARE_BITS 8
#define SAMPLE_MASK (-(1 << SPARE_BITS))
#define NO_SAMPLES ((hvt_range){INT32_MAX, INT32_MIN})

/* Shifting out all the spare bits takes one instruction, and a smaller shift takes two. `field`
 * pays for the second, since its narrow bands need the three bits under a loud sound outside them.
 */
#define LOUD_SHIFT (HVT_FRAME_LENGTH == 1024 ? 5 : SPARE_BITS)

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

static void set_loud(hvt_classifier *self, bool loud) {
    if (loud == self->loud) {
        return;
    }
    self->loud = loud;
    if (loud) {
        HVT_UNROLL(4)
        for (size_t i = 0; i < HVT_FRAME_LENGTH; i++) {
            self->scratch.frame.ring[i] >>= LOUD_SHIFT;
        }
    } else {
        HVT_UNROLL(4)
        for (size_t i = 0; i < HVT_FRAME_LENGTH; i++) {
            self->scratch.frame.ring[i] *= 1 << LOUD_SHIFT;
        }
    }
}

/* Returns the extremes of the latest frame's worth of samples, and adds them to the clip's. */
HVT_INLINE hvt_range note_range(hvt_classifier *self) {
    hvt_range range = self->hop_ranges[0];
    for (size_t hop = 1; hop < HOPS; hop++) {
        range = joined(range, self->hop_ranges[hop]);
    }
    widen(&self->range, range.lowest, range.highest);
    return range;
}

static hvt_frame ready_frame(hvt_classifier *self) {
    const hvt_range range = note_range(self);
    int32_t low = (range.lowest & SAMPLE_MASK) / 2, high = (range.highest & SAMPLE_MASK) / 2;
    set_loud(self, high - low > HVT_FFT_RING_LIMIT);
    return (hvt_frame){.ring = self->scratch.frame.ring,
                       .start = self->frames * HVT_HOP,
                       .ring_shift = self->loud ? LOUD_SHIFT : 0,
                       .middle_q31 = high + low,
                       .swing_q31 = high - low};
}

static void finish_frame(hvt_classifier *self) {
    hvt_frame frame = ready_frame(self);
    int32_t bands_q16[HVT_BAND_COUNT];
    int32_t floor_q16 = hvt_mel_bands(&frame, &self->scratch.frame.spectrum, bands_q16);
    hvt_mfcc_add(&self->pools, self->frames, bands_q16, floor_q16);
#if HVT_HAS_WINGBEAT
    hvt_wingbeat_add(&self->spectra, self->frames, &self->scratch.frame.spectrum, floor_q16);
#endif
    for (size_t band = 0; self->trace != NULL && band < HVT_BAND_COUNT; band++) {
        (*self->trace)[self->frames][band] = (int16_t)((bands_q16[band] + (1 << 8)) >> 9);
    }
    self->frames++;
}

static bool uses_source(const hvt_model *model, int source) {
    for (size_t i = 0; i < model->feature_count; i++) {
        if (model->features[i * HVT_FEATURE_COLUMNS + HVT_FEATURE_SOURCE] == source) {
            return true;
        }
    }
    return false;
}

void hvt_classifier_start(hvt_classifier *self, const hvt_model *model, hvt_band_trace_q7 *trace) {
    self->model = model;
    self->trace = trace;
    self->taken = 0;
    self->frames = 0;
    self->range = NO_SAMPLES;
    /* The loud form holds any sample, and the first frame fills the ring before it is read. */
    self->loud = true;
    hvt_mfcc_start(&self->pools, uses_source(model, HVT_MAX), model->delta_weights_q31);
}

size_t hvt_classifier_feed(hvt_classifier *self, const int32_t *slots, size_t count) {
    count = at_most(count, HVT_SAMPLE_RATE - self->taken);
    for (size_t taken = self->taken, end = taken + count; taken != end;) {
        const size_t in_hop = taken % HVT_HOP;
        const size_t in_ring = (taken + HVT_FFT_ORIGIN) % HVT_FRAME_LENGTH;
        const size_t run =
            at_most(end - taken, at_most(HVT_HOP - in_hop, HVT_FRAME_LENGTH - in_ring));
        hvt_range *const hop_range = &self->hop_ranges[taken / HVT_HOP % HOPS];
        const hvt_range so_far = in_hop == 0 ? NO_SAMPLES : *hop_range;
        int32_t *const next = self->scratch.frame.ring + in_ring;
        *hop_range = self->loud ? store_samples(slots, run, next, true, so_far)
                                : store_samples(slots, run, next, false, so_far);
        slots += 2 * run;
        taken += run;
        if (taken % HVT_HOP == 0 && taken >= HVT_FRAME_LENGTH) {
            finish_frame(self);
        }
    }
    self->taken += count;
    return count;
}

static void take_mfcc(hvt_classifier *self, hvt_decision *decision) {
    const hvt_model *const model = self->model;
    hvt_folded_bands *const folded = &self->scratch.clip.folded;
    hvt_mfcc_finish(&self->pools, folded, decision->mean_bands_q16);
    const int16_t *feature = model->features;
    for (size_t i = 0; i < model->feature_count; i++, feature += HVT_FEATURE_COLUMNS) {
        const int pooling = feature[HVT_FEATURE_SOURCE];
        if (!HVT_HAS_WINGBEAT || pooling < HVT_POOLING_COUNT) {
            self->scratch.clip.features_q16[i] =
                hvt_mfcc_q16(folded->halves_q21[pooling][feature[HVT_FEATURE_COEFFICIENT] & 1],
                             model->dct_rows_q31 + feature[HVT_FEATURE_DCT_ROW] * HVT_HALF_ROW);
        }
    }
}

#if HVT_HAS_WINGBEAT
static void take_wingbeat(hvt_classifier *self, uint32_t worker_hz_q4, hvt_decision *decision) {
    const hvt_model *const model = self->model;
    hvt_wingbeat_finish(&self->spectra, &self->scratch.wingbeat, decision->wingbeat_q15);
    const int32_t workers_q15 =
        hvt_pitch_place_q15(worker_hz_q4 ? worker_hz_q4 : model->worker_hz_q4);
    const int16_t *feature = model->features;
    for (size_t i = 0; i < model->feature_count; i++, feature += HVT_FEATURE_COLUMNS) {
        const int source = feature[HVT_FEATURE_SOURCE];
        if (source >= HVT_POOLING_COUNT) {
            const int32_t origin_q15 = source == HVT_FROM_WORKERS_PITCH ? workers_q15 : 0;
            self->scratch.clip.features_q16[i] =
                hvt_wingbeat_at_q16(decision->wingbeat_q15[feature[HVT_FEATURE_OUTPUT]],
                                    origin_q15 + feature[HVT_FEATURE_STEP] * (1 << 15));
        }
    }
}
#endif

void hvt_classifier_measure(hvt_classifier *self, uint32_t worker_hz_q4, hvt_decision *decision) {
    note_range(self); /* for the samples after the last frame */
    decision->frames = (uint32_t)self->frames;
    decision->lowest_sample = self->range.lowest >> SPARE_BITS;
    decision->highest_sample = self->range.highest >> SPARE_BITS;
#if HVT_HAS_WINGBEAT
    take_wingbeat(self, worker_hz_q4, decision); /* first, since its scratch covers the features */
#else
    (void)worker_hz_q4;
#endif
    take_mfcc(self, decision);
}

void hvt_classifier_decide(hvt_classifier *self, uint32_t worker_hz_q4, hvt_decision *decision) {
    static const hvt_class labels[] = {[HVT_ROLE_WORKER] = HVT_WORKER,
                                       [HVT_ROLE_DRONE] = HVT_DRONE,
                                       [HVT_ROLE_BACKGROUND] = HVT_OTHER,
                                       [HVT_ROLE_OWN] = HVT_OTHER};
    const uint8_t *const roles = self->model->roles;
    hvt_classifier_measure(self, worker_hz_q4, decision);
    decision->output =
        hvt_network_decide(self->model, self->scratch.clip.features_q16,
                           &self->scratch.clip.network, &decision->error_q32, decision->scores_q16);
    decision->label = labels[roles[decision->output]];
    decision->own_index = HVT_NOT_OWN;
    for (uint32_t i = 0; roles[decision->output] == HVT_ROLE_OWN && i <= decision->output; i++) {
        decision->own_index += roles[i] == HVT_ROLE_OWN;
    }
}
