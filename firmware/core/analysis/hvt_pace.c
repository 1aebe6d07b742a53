#include "analysis/hvt_pace.h"

#include "dsp/hvt_fixed.h"
#include "formats/hvt_settings.h"

enum {
    /* Swarms follow the first drones by about a month, also in a spring that comes late. */
    SWARMING_DAYS_AFTER_DRONES = 45,
    /* Giving up at more than one flight in this many seconds would make a weak hive look weaker. */
    QUIET_SECONDS = 20,
    /* The weights of a day's hours add up to a little more than this. So spread bursts also get the
     * time of the morning control, which they leave out. */
    WEIGHTED_HOURS_Q6 = 11 * 64 / 2,
    /* Only mornings tell a new model's mistakes from drones, so they get longer for a while. */
    CHANGED_DAYS = 10,
    CHANGED_CONTROL_PERCENT = 400,
};

/* A sensor that has only just been mounted cannot tell its hemisphere, and takes it to be spring.
 */
static bool is_swarming_season(const hvt_index *index) {
    const hvt_colony *const colony = &index->colony;
    return hvt_calendar_is_in(&index->calendar, index->day, HVT_MONTHS_OF_SWARMING) ||
           index->day - index->first_day < HVT_SWARMING_DAYS ||
           (colony->drones.season_days > 0 &&
            index->day - colony->season_day < SWARMING_DAYS_AFTER_DRONES);
}

static uint32_t percent_to_listen(const hvt_index *index) {
    const hvt_colony *const colony = &index->colony;
    const hvt_drones *const drones = &colony->drones;
    if (colony->is_winter) {
        return HVT_OFF_SEASON_PERCENT;
    }
    if (is_swarming_season(index)) {
        return drones->has_baseline ? HVT_IN_SEASON_PERCENT : 100;
    }
    return drones->is_suspect && drones->raised_days == 0 ? HVT_IN_SEASON_PERCENT
                                                          : HVT_OFF_SEASON_PERCENT;
}

static bool has_just_changed(const hvt_index *index) {
    const hvt_history *const history = &index->colony.drones.history;
    const int comparable = hvt_history_comparable(history);
    return comparable < history->count && comparable < CHANGED_DAYS;
}

static uint32_t paced_s(const hvt_index *index, hvt_appointment appointment, uint32_t planned_s,
                        uint32_t time_s) {
    const uint32_t usual_s = planned_s * percent_to_listen(index) / 100;
    if (appointment.is_control && has_just_changed(index) && is_swarming_season(index)) {
        return planned_s * CHANGED_CONTROL_PERCENT / 100;
    }
    /* Spread bursts all stay long enough to keep track of dawn and dusk. The rest of the day's time
     * goes to the hours at which drones fly. */
    if (appointment.spread_h > 0 && index->colony.counter.knows_afternoon &&
        !index->colony.is_winter && usual_s > HVT_SHORTEST_BURST_S) {
        const uint32_t share_q6 = appointment.spread_h * hvt_index_weight_q6(index, time_s);
        return HVT_SHORTEST_BURST_S +
               (usual_s - HVT_SHORTEST_BURST_S) * share_q6 / WEIGHTED_HOURS_Q6;
    }
    return usual_s;
}

uint32_t hvt_pace_burst_s(const hvt_index *index, hvt_appointment appointment, uint32_t planned_s,
                          uint32_t time_s) {
    if (index->colony.is_winter && !hvt_bees_flew(index->last_bee_s, index->last_heard_s) &&
        time_s - index->last_burst_s < HVT_WINTER_GAP_MIN * 60) {
        return 0;
    }
    const int32_t shortest_s = hvt_min((int32_t)planned_s, HVT_SHORTEST_BURST_S);
    const int32_t wanted_s = (int32_t)paced_s(index, appointment, planned_s, time_s);
    return (uint32_t)hvt_max(shortest_s, hvt_min(wanted_s, HVT_LONGEST_BURST_S));
}

/* A quiet ten seconds at a busy hive are chance, so the burst before must have been quiet too. A
 * sensor that has not heard a flying day yet keeps listening: its owner may be trying it out. */
bool hvt_pace_gives_up(const hvt_index *index, uint32_t heard_s, uint32_t flight_s) {
    return heard_s >= HVT_SHORTEST_BURST_S &&
           index->last_bee_s * QUIET_SECONDS <= index->last_heard_s &&
           (index->colony.health.model_heard_bees || index->colony.is_winter) &&
           flight_s * QUIET_SECONDS <= heard_s;
}
