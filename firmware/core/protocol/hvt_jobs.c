#include "protocol/hvt_jobs.h"

#include "audio/hvt_listener.h"
#include "protocol/hvt_capture.h"
#include "protocol/hvt_meter.h"
#include "protocol/hvt_test_clip.h"

typedef enum { NO_JOB, TEST_CLIP, METER, CAPTURE } job;

static job running;

void hvt_jobs_reset(void) {
    running = NO_JOB;
}

bool hvt_jobs_running(void) {
    return running != NO_JOB;
}

static void change_job(job next) {
    if (next == running) {
        return;
    }
    running = next;
    hvt_listener_reset();
    hvt_test_clip_reset();
    hvt_meter_reset();
    hvt_capture_reset();
    if (next == METER || next == CAPTURE) {
        hvt_microphone_on();
    } else {
        hvt_microphone_off();
    }
}

void hvt_jobs_end(void) {
    change_job(NO_JOB);
}

void hvt_jobs_mic_off(void) {
    hvt_jobs_end();
    hvt_microphone_off();
    hvt_listener_reset();
}

uint8_t hvt_jobs_answer(const hvt_request *request, hvt_reply *reply) {
    switch (request->header.message) {
    case HVT_MESSAGE_CLIP_AUDIO:
        change_job(TEST_CLIP);
        return hvt_test_clip_audio(request, reply);
    case HVT_MESSAGE_CLIP_RESULT:
        change_job(TEST_CLIP);
        return hvt_test_clip_result(request, reply);
    case HVT_MESSAGE_METER:
        change_job(METER);
        return hvt_meter_answer(request, reply);
    default:
        change_job(CAPTURE);
        return hvt_capture_answer(request, reply);
    }
}

bool hvt_jobs_step(void) {
    hvt_sound sound;
    if ((running != METER && running != CAPTURE) || !hvt_microphone_read(&sound)) {
        return false;
    }
    (running == METER ? hvt_meter_take : hvt_capture_take)(&sound);
    return true;
}
