#include "app/hvt_contact.h"

#include "storage/hvt_record.h"
#include "storage/hvt_store.h"

#define MILLION 1000000
/* A time that is wrong by less than this moves no burst out of the afternoon. */
#define HARMLESS_S 1800
/* Contacts that are closer together than this are one visit, with one computer. */
#define LONGEST_VISIT_S (3 * 3600)
/* Above any drift that these chips are known to have. */
#define WIDEST_DRIFT_PPM 50000

static int64_t magnitude(int64_t value) {
    return value < 0 ? -value : value;
}

static bool is_contradicted(const hvt_retained *state, int64_t ahead_s) {
    const hvt_clock *const clock = &state->clock;
    const int64_t ppm = clock->drift.uncertainty_ppm + HVT_LEARNED_DRIFT_PPM;
    if (clock->is_set) {
        return magnitude(ahead_s) > HARMLESS_S + (int64_t)(clock->slept_ms / 1000) * ppm / MILLION;
    }
    /* A reset hides a stop of any length, so after one a time can only be too early. */
    const int64_t since_s = (int64_t)hvt_clock_time_s(clock) - state->set_s;
    return state->set_s != 0 && -ahead_s > HARMLESS_S + since_s * ppm / MILLION;
}

static int64_t since_refusal_s(const hvt_retained *state) {
    return (int64_t)hvt_clock_time_s(&state->clock) - state->refusal.shown_s;
}

static bool agrees_with_refusal(const hvt_retained *state, int64_t ahead_s) {
    const hvt_clock *const clock = &state->clock;
    const int64_t ppm = WIDEST_DRIFT_PPM + magnitude(clock->drift.slow_ppm);
    const int64_t allowed_s = HARMLESS_S + since_refusal_s(state) * ppm / MILLION;
    const int64_t gained_s = ahead_s - state->refusal.ahead_s;
    return state->refusal.ahead_s != 0 && gained_s >= -allowed_s &&
           (gained_s <= allowed_s || state->refusal.boot != clock->boot);
}

/* An earlier contact was wrong, and so may be the drift that was learned from it. Two contacts that
 * agree give a new one, if the sensor slept between them without a reset. */
static hvt_drift repaired_drift(const hvt_retained *state, int64_t ahead_s, bool seconded) {
    const hvt_clock *const clock = &state->clock;
    if (seconded && clock->is_set && !state->settings.always_on) {
        const int64_t gained_s = ahead_s - state->refusal.ahead_s;
        const int64_t slow_ppm =
            clock->drift.slow_ppm + gained_s * MILLION / since_refusal_s(state);
        if (magnitude(slow_ppm) <= WIDEST_DRIFT_PPM && since_refusal_s(state) >= 24 * 3600) {
            return (hvt_drift){(int32_t)slow_ppm, HVT_ROUGH_DRIFT_PPM};
        }
    }
    return (hvt_drift){0, HVT_UNKNOWN_DRIFT_PPM};
}

static bool log_contact(hvt_retained *state, uint64_t time_ms, uint8_t quality, bool confirmed) {
    const hvt_drift drift = state->clock.drift;
    hvt_record record = hvt_retained_new_record(state, HVT_RECORD_KIND_CLOCK_SET);
    record.time_s = (uint32_t)(time_ms / 1000);
    record.time_quality = quality;
    *HVT_RECORD_BODY(&record, hvt_clock_set) =
        (hvt_clock_set){drift.slow_ppm, drift.uncertainty_ppm, confirmed};
    return hvt_retained_log(state, &record);
}

hvt_contact hvt_contact_offer(hvt_retained *state, uint64_t time_ms, bool confirmed) {
    hvt_clock *const clock = &state->clock;
    if (state->unreadable) {
        return HVT_CONTACT_FLASH_FAILED;
    }
    const int64_t ahead_ms = (int64_t)(time_ms - hvt_clock_time_ms(clock));
    const int64_t ahead_s = ahead_ms / 1000;
    const bool follows_contact =
        state->newest.kind == HVT_RECORD_KIND_CLOCK_SET && state->newest.boot == clock->boot;
    const bool contradicted = is_contradicted(state, ahead_s);
    const bool agrees = agrees_with_refusal(state, ahead_s);
    const bool seconded = agrees && since_refusal_s(state) >= LONGEST_VISIT_S;
    if (contradicted && !confirmed && !seconded) {
        return (agrees && follows_contact) ||
                       log_contact(state, time_ms, HVT_TIME_QUALITY_DOUBTFUL, false)
                   ? HVT_CONTACT_REFUSED
                   : HVT_CONTACT_FLASH_FAILED;
    }
    const bool repeated = follows_contact && clock->is_set && state->refusal.ahead_s == 0 &&
                          magnitude(ahead_ms) <= 2000;
    const hvt_drift known = clock->drift;
    clock->drift = contradicted ? repaired_drift(state, ahead_s, seconded)
                                : hvt_clock_drift_from(clock, time_ms);
    hvt_clock_adopt(clock, time_ms);
    hvt_retained_plan(state);
    const bool learned = clock->drift.slow_ppm != known.slow_ppm ||
                         clock->drift.uncertainty_ppm != known.uncertainty_ppm;
    const bool stored =
        (repeated ||
         log_contact(state, time_ms, HVT_TIME_QUALITY_GOOD, contradicted && confirmed)) &&
        (!learned || hvt_store_write(HVT_KEY_DRIFT, &clock->drift, sizeof clock->drift));
    return stored ? HVT_CONTACT_TAKEN : HVT_CONTACT_FLASH_FAILED;
}
