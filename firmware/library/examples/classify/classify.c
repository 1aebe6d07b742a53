/* Runs the self-test. Given a file of raw mono 16-bit samples at HIVETONE_SAMPLE_RATE, it then
 * prints the class of each second. It builds as C and as C++. */
#include <stdio.h>

#include "hivetone.h"

static hivetone_classifier classifier;

static void classify(const int16_t *samples, size_t count) {
    hivetone_result result;
    while (count > 0) {
        const size_t taken = hivetone_feed_16(&classifier, samples, count);
        samples += taken;
        count -= taken;
        if (hivetone_take_result(&classifier, &result)) {
            puts(result.name);
        }
    }
}

int main(int argc, char **argv) {
    const hivetone_model *const model = hivetone_get_model(0);
    const bool passed = hivetone_self_test(&classifier, model);
    printf("Model %s: self-test %s\n", hivetone_model_id(model), passed ? "passed" : "FAILED");
    if (!passed || argc < 2) {
        return !passed;
    }
    FILE *const file = fopen(argv[1], "rb");
    if (!file) {
        perror(argv[1]);
        return 1;
    }
    int16_t samples[1000];
    hivetone_start(&classifier, model);
    for (size_t count; (count = fread(samples, sizeof *samples, 1000, file)) > 0;) {
        classify(samples, count);
    }
    fclose(file);
    return 0;
}
