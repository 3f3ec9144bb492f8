/* A program against the API of release 0.1. Every later release must compile and pass it as it is. */
#include <shadekiln.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                           \
    if (!(condition)) {                                                            \
        fprintf(stderr, "line %d: %s (%s)\n", __LINE__, #condition, kiln_last_error()); \
        exit(1);                                                                   \
    }
#define OK(call) CHECK((call) == KILN_STATUS_OK)

static const char *CONFIG = "[[shader]]\npath = '*.frag'\npermutations.DIM = [false, true]\n";

static bool read_file(void *user, const char *path, KilnSink *sink) {
    const char *text = (const char *)user;
    return strcmp(path, "workspace.toml") == 0 && kiln_sink_write(sink, text, strlen(text)) == KILN_STATUS_OK;
}

static void edit(KilnWorkspace *workspace, const char *red) {
    char text[256];
    int size = snprintf(text, sizeof text,
                        "#version 450\nlayout(location = 0) out vec4 c;\nvoid main() { c = vec4(%s); }", red);
    OK(kiln_set_file(workspace, "a.frag", text, (size_t)size));
}

static bool holds(const KilnOutput *output, float value) {
    for (size_t at = 0; at + sizeof value <= output->size; at += sizeof value) {
        if (memcmp(output->bytes + at, &value, sizeof value) == 0) return true;
    }
    return false;
}

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool seen;
} Waiter;

static void on_event(void *user, KilnEvent event, const KilnResult *result) {
    Waiter *waiter = (Waiter *)user;
    const KilnOutput *output = kiln_result_output(result, 0);
    if (event != KILN_EVENT_FINISHED || !output || !holds(output, 0.125f)) return;
    pthread_mutex_lock(&waiter->lock);
    waiter->seen = true;
    pthread_cond_signal(&waiter->changed);
    pthread_mutex_unlock(&waiter->lock);
}

int main(void) {
    KilnOptions *options = kiln_options_new();
    OK(kiln_options_set(options, "threads", "2"));
    CHECK(kiln_options_set(options, "targets", "spriv") == KILN_STATUS_INVALID_ARGUMENT);
    CHECK(strstr(kiln_last_error(), "did you mean `spirv`?"));
    OK(kiln_options_set_file_system(options, read_file, NULL, (void *)CONFIG));
    KilnWorkspace *workspace;
    OK(kiln_open(NULL, options, &workspace));
    kiln_options_free(options);

    KilnResult *result;
    edit(workspace, "0.25");
    OK(kiln_build(workspace, &result));
    const KilnOutput *output = kiln_result_output(result, 1);
    CHECK(kiln_result_ok(result) && output && !kiln_result_output(result, 2));
    CHECK(strcmp(output->path, "spirv/a.frag.spv") == 0 && strcmp(output->stage, "fragment") == 0);
    CHECK((uintptr_t)output->bytes % 4 == 0 && holds(output, 0.25f) && output->interface_changed);
    kiln_result_free(result);

    edit(workspace, "oops");
    OK(kiln_build(workspace, &result));
    const KilnDiagnostic *error = kiln_result_diagnostic(result, 0);
    CHECK(!kiln_result_ok(result) && error && !kiln_result_diagnostic(result, 1));
    CHECK(error->is_error && strcmp(error->file, "a.frag") == 0 && error->line == 3 && error->column == 24);
    CHECK(strstr(error->rendered, "vec4(oops)") && strstr(error->json, "\"code\":\"source\""));
    kiln_result_free(result);
    OK(kiln_outputs(workspace, "spirv/a.frag.spv", &result));
    CHECK(holds(kiln_result_output(result, 0), 0.25f));
    kiln_result_free(result);

    edit(workspace, "0.75");
    KilnValue dim = {"DIM", "true"};
    OK(kiln_variant(workspace, "a.frag", &dim, 1, &result));
    output = kiln_result_output(result, 0);
    CHECK(kiln_result_ok(result) && strcmp(output->permutation, "DIM") == 0);
    CHECK(holds(output, 0.75f) && !output->interface_changed);
    kiln_result_free(result);

    Waiter waiter = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, false};
    OK(kiln_subscribe(workspace, on_event, &waiter));
    OK(kiln_watch(workspace, 0));
    edit(workspace, "0.125");
    pthread_mutex_lock(&waiter.lock);
    while (!waiter.seen) pthread_cond_wait(&waiter.changed, &waiter.lock);
    pthread_mutex_unlock(&waiter.lock);
    OK(kiln_unwatch(workspace));

    OK(kiln_remove_file(workspace, "a.frag"));
    OK(kiln_build(workspace, &result));
    kiln_close(workspace);
    CHECK(kiln_result_removed(result, 1) && !kiln_result_removed(result, 2));
    kiln_result_free(result);

    CHECK(kiln_build(NULL, &result) == KILN_STATUS_INVALID_ARGUMENT && !result);
    CHECK(!kiln_result_ok(NULL) && !kiln_result_output(NULL, 0));
    puts(kiln_version());
    return 0;
}
