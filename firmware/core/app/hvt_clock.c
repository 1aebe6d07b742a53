#include "app/hvt_clock.h"

#include <string.h>

#include "board.h"
#include "dsp/hvt_crc.h"
#include "storage/hvt_record.h"

#define MILLION 1000000
/* The least sleep between two contacts from which the drift is worked out. */
#define SHORTEST_BASELINE_MS (3 * 3600 * 1000)
/* The moment of a reset is known only to within HVT_LONGEST_SILENCE_S, so this takes longer. */
#define SHORTEST_ROUGH_BASELINE_S (7 * 24 * 3600)

static uint32_t crc_of(const hvt_clock *clock) {
    return hvt_crc32(0, clock, offsetof(hvt_clock, crc));
}

static int64_t magnitude(int64_t value) {
    return value < 0 ? -value : value;
}

uint64_t hvt_clock_own_ms(const hvt_clock *clock) {
    return clock->own_at_boot_ms + hvt_board_uptime_ms();
}

uint64_t hvt_clock_time_ms(const hvt_clock *clock) {
    return hvt_clock_own_ms(clock) + (uint64_t)clock->ahead_ms;
}

uint32_t hvt_clock_time_s(const hvt_clock *clock) {
    return (uint32_t)(hvt_clock_time_ms(clock) / 1000);
}

void hvt_clock_seal(hvt_clock *clock) {
    clock->sealed_own_ms = hvt_clock_own_ms(clock);
    clock->sealed_board_ms = hvt_board_clock_ms();
    clock->crc = crc_of(clock);
}

bool hvt_clock_resume(hvt_clock *clock, bool slept) {
    const uint64_t board_ms = hvt_board_clock_ms();
    if (clock->crc != crc_of(clock) || board_ms < clock->sealed_board_ms) {
        return false;
    }
    const uint64_t passed_ms = board_ms - clock->sealed_board_ms;
    clock->own_at_boot_ms = clock->sealed_own_ms + passed_ms - hvt_board_uptime_ms();
    if (slept) {
        clock->slept_ms += passed_ms;
        clock->ahead_ms += (int64_t)passed_ms * clock->drift.slow_ppm / MILLION;
    }
    hvt_clock_seal(clock);
    return true;
}

void hvt_clock_restart(hvt_clock *clock, hvt_drift drift, const hvt_record *newest,
                       const hvt_record *contact) {
    memset(clock, 0, sizeof *clock);
    clock->is_stopgap = newest == NULL;
    if (newest != NULL) {
        clock->drift = drift;
        clock->boot = (uint16_t)(newest->boot + 1);
        clock->ahead_ms = ((int64_t)newest->time_s + hvt_record_heard_s(newest)) * 1000;
        /* A cell that was nearly flat may have stopped the sensor days before the reset. */
        const bool was_flat = newest->battery_mv >= HVT_NO_BATTERY_MV &&
                              newest->battery_mv < HVT_RECOVERED_BATTERY_MV;
        if (contact->kind == HVT_RECORD_KIND_CLOCK_SET && contact->boot == newest->boot &&
            !was_flat) {
            clock->run_from_s = contact->time_s;
            clock->run_s = newest->clock_s - contact->clock_s;
        }
    }
    hvt_clock_seal(clock);
}

static hvt_drift drift_from_difference(const hvt_clock *clock, uint64_t time_ms) {
    if (clock->slept_ms < SHORTEST_BASELINE_MS) {
        return clock->drift;
    }
    const int64_t behind_ms = (int64_t)(time_ms - hvt_clock_time_ms(clock));
    const int64_t surprise_ppm = behind_ms * MILLION / (int64_t)clock->slept_ms;
    const int64_t slow_ppm = clock->drift.slow_ppm + surprise_ppm;
    if (magnitude(slow_ppm) > HVT_LARGEST_DRIFT_PPM) {
        return clock->drift;
    }
    /* A computer that is minutes off gives a large surprise, and so does a change in the weather.
     * Nothing says which it was, so the clock stays that much less certain. */
    const int64_t unexpected_ppm = magnitude(surprise_ppm) > clock->drift.uncertainty_ppm
                                       ? magnitude(surprise_ppm)
                                       : HVT_LEARNED_DRIFT_PPM;
    return (hvt_drift){(int32_t)slow_ppm,
                       (uint16_t)(unexpected_ppm < UINT16_MAX ? unexpected_ppm : UINT16_MAX)};
}

/* Days without power look like a slow clock. So an estimate counts as uncertain by as much as it
 * differs from the one before, and becomes certain only when the next one agrees. */
static hvt_drift drift_across_reset(const hvt_clock *clock, uint64_t time_ms) {
    const int64_t own_s = (int64_t)(hvt_clock_own_ms(clock) / 1000);
    if (clock->run_s < SHORTEST_ROUGH_BASELINE_S || own_s > HVT_LONGEST_SILENCE_S) {
        return clock->drift;
    }
    const int64_t true_s =
        (int64_t)(time_ms / 1000) - own_s - HVT_LONGEST_SILENCE_S / 2 - clock->run_from_s;
    const int64_t slow_ppm = (true_s - clock->run_s) * MILLION / clock->run_s;
    const int64_t surprise_ppm = magnitude(slow_ppm - clock->drift.slow_ppm);
    if (clock->drift.uncertainty_ppm == HVT_LEARNED_DRIFT_PPM ||
        surprise_ppm > HVT_UNKNOWN_DRIFT_PPM || magnitude(slow_ppm) > HVT_LARGEST_DRIFT_PPM) {
        return clock->drift;
    }
    return (hvt_drift){(int32_t)slow_ppm, (uint16_t)(HVT_ROUGH_DRIFT_PPM + surprise_ppm)};
}

hvt_drift hvt_clock_drift_from(const hvt_clock *clock, uint64_t time_ms) {
    return (clock->is_set ? drift_from_difference : drift_across_reset)(clock, time_ms);
}

void hvt_clock_adopt(hvt_clock *clock, uint64_t time_ms) {
    clock->ahead_ms = (int64_t)(time_ms - hvt_clock_own_ms(clock));
    clock->slept_ms = 0;
    clock->is_set = true;
    hvt_clock_seal(clock);
}

uint32_t hvt_clock_uncertainty_s(const hvt_clock *clock) {
    return clock->is_set
               ? (uint32_t)(clock->slept_ms / 1000 * clock->drift.uncertainty_ppm / MILLION)
               : HVT_UNKNOWN_UNCERTAINTY_S;
}

uint8_t hvt_clock_quality(const hvt_clock *clock) {
    if (!clock->is_set) {
        return HVT_TIME_QUALITY_LOST;
    }
    return hvt_clock_uncertainty_s(clock) > HVT_DOUBTFUL_S ? HVT_TIME_QUALITY_DOUBTFUL
                                                           : HVT_TIME_QUALITY_GOOD;
}

uint32_t hvt_clock_sleep_for(const hvt_clock *clock, uint32_t true_ms) {
    return (uint32_t)((int64_t)true_ms * MILLION / (MILLION + clock->drift.slow_ppm)) + 1;
}
