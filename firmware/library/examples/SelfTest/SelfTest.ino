// Checks that this board computes what hivetone's reference does, and prints the model's classes.
// To classify sound, feed your microphone's samples as the top of hivetone.h shows.
#include <hivetone.h>

static hivetone_classifier classifier;

void setup() {
    Serial.begin(115200);
}

void loop() {
    const hivetone_model *model = hivetone_get_model(0);
    Serial.println(hivetone_self_test(&classifier, model) ? "Self-test passed" : "Self-test FAILED");
    for (size_t i = 0; i < hivetone_class_count(model); i++) {
        Serial.println(hivetone_class_name(model, i));
    }
    delay(5000);
}
