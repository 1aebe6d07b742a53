#include "app/hvt_uploads.h"

#include "app/hvt_contact.h"

#if HVT_HAS_UPLINK

static hvt_uplink_context context_of(hvt_retained *state) {
    return (hvt_uplink_context){
        .state = &state->uplink,
        .settings = &state->settings,
        .index = &state->index,
        .log = &state->log,
        .time_s = hvt_clock_time_s(&state->clock),
        .time_quality = hvt_clock_quality(&state->clock),
        .own_s = (uint32_t)(hvt_clock_own_ms(&state->clock) / 1000),
        .slow_ppm = state->clock.drift.slow_ppm,
    };
}

void hvt_uploads_boot(hvt_retained *state, hvt_reset_cause cause) {
    const hvt_uplink_context context = context_of(state);
    hvt_uplink_boot(&context, cause);
}

bool hvt_uploads_is_due(hvt_retained *state, bool attended) {
    const hvt_uplink_context context = context_of(state);
    return !state->unreadable && hvt_uplink_is_due(&context, attended);
}

void hvt_uploads_start(hvt_retained *state, bool has_power_to_spare) {
    hvt_index_reach(&state->index, hvt_clock_time_s(&state->clock));
    const hvt_uplink_context context = context_of(state);
    hvt_uplink_start(&context, has_power_to_spare);
}

bool hvt_uploads_step(hvt_retained *state) {
    hvt_uplink_context context = context_of(state);
    const bool under_way = hvt_uplink_step(&context);
    if (context.server_time_ms != 0) {
        hvt_contact_offer(state, context.server_time_ms, false);
        hvt_index_reach(&state->index, hvt_clock_time_s(&state->clock));
    }
    return under_way;
}

uint8_t hvt_uploads_answer(hvt_retained *state, const hvt_request *request, hvt_reply *reply) {
    const hvt_uplink_context context = context_of(state);
    return hvt_uplink_answer(&context, request, reply);
}

#endif
