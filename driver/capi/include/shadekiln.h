/* The C API of shadekiln. It is generated from the Rust source by cbindgen.
 *
 * - Strings are UTF-8 and end with a zero. Pointers may be null only where that is said.
 * - A workspace may be used from any number of threads. No call prints, exits or unwinds.
 * - Structs belong to the library and may gain members at their end: never copy or allocate one.
 */

#ifndef SHADEKILN_H
#define SHADEKILN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call went. Errors in shaders are not failures: they are diagnostics in a result.
typedef enum KilnStatus {
  KILN_STATUS_OK = 0,
  // `kiln_cancel` ended the build.
  KILN_STATUS_CANCELLED = 1,
  // A pointer is null, a string is not UTF-8, or an option has no meaning.
  KILN_STATUS_INVALID_ARGUMENT = 2,
  // The system refused something, such as a thread.
  KILN_STATUS_SYSTEM_ERROR = 3,
  // A bug in shadekiln.
  KILN_STATUS_BUG = 4,
} KilnStatus;

// What a subscriber is told. Ignore kinds that you do not know.
typedef enum KilnEvent {
  // A build has ended.
  KILN_EVENT_FINISHED = 0,
  // The variants in focus are built, and the rest come next.
  KILN_EVENT_FOCUSED = 1,
} KilnEvent;

// Choices for `kiln_open`.
typedef struct KilnOptions KilnOptions;

// What a build gave. All that is taken from it is valid until it is freed.
typedef struct KilnResult KilnResult;

// Takes the answer of a file system's callback.
typedef struct KilnSink KilnSink;

// A `workspace.toml` with its shaders, and all that has been compiled from them.
typedef struct KilnWorkspace KilnWorkspace;

// Writes the answer for `path` to `sink` and returns true, or returns false if it is not there.
typedef bool (*KilnReadFn)(void *user, const char *path, struct KilnSink *sink);

// One variant in one target.
typedef struct KilnOutput {
  // Such as "spirv/shaders/sky.frag.spv".
  const char *path;
  const char *target;
  const char *source;
  // Empty if every axis is false.
  const char *permutation;
  // Empty unless the output has exactly one entry point, as is `stage`.
  const char *entry;
  const char *stage;
  // Aligned for `uint32_t`. Text has no zero at its end.
  const uint8_t *bytes;
  size_t size;
  // Whether a pipeline's layout must be made again, and not only the pipeline.
  bool interface_changed;
} KilnOutput;

// An error or a warning.
typedef struct KilnDiagnostic {
  bool is_error;
  const char *code;
  const char *message;
  // Of the primary label, or empty.
  const char *file;
  // From 1, in characters. Both are 0 where there is no line.
  size_t line;
  size_t column;
  // With source lines and underlines.
  const char *rendered;
  // Everything, as the "diagnostic" event of the command has it.
  const char *json;
} KilnDiagnostic;

// An axis and its value, as `workspace.toml` spells them. The host allocates these.
typedef struct KilnValue {
  const char *axis;
  const char *value;
} KilnValue;

// `result` is valid during the call, and is not to be freed.
typedef void (*KilnEventFn)(void *user, enum KilnEvent event, const struct KilnResult *result);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *kiln_version(void);

// Why this thread's last failed call failed. It is valid until another fails on this thread.
const char *kiln_last_error(void);

// Makes the default options, with which a workspace writes no file and runs no program.
struct KilnOptions *kiln_options_new(void);

// Frees options. `options` may be null.
void kiln_options_free(struct KilnOptions *options);

// Sets an option, which has the name of a method of the Rust `Builder`.
//
// "true" or "false": write_outputs, keep_bytes, cache, deny_warnings, allow_compilers.
// A path: out_dir, pack, cache_dir. Folders, one a line: confine, confine_includes.
// A number: threads. A name: profile. Names between commas: targets.
enum KilnStatus kiln_options_set(struct KilnOptions *options, const char *key, const char *value);

// Has the workspace read the host's own file system. Any thread may call the callbacks.
//
// `read` gives a file's bytes. `list` gives the names in a folder, one a line, with "/" after
// those of folders; only globs need it, and it may be null.
enum KilnStatus kiln_options_set_file_system(struct KilnOptions *options,
                                             KilnReadFn read,
                                             KilnReadFn list,
                                             void *user);

// Appends to a callback's answer. The bytes are copied.
enum KilnStatus kiln_sink_write(struct KilnSink *sink, const void *bytes, size_t size);

// Whether there are no errors, and no warnings if those are denied.
bool kiln_result_ok(const struct KilnResult *result);

// The output at `index`, or null past the last.
const struct KilnOutput *kiln_result_output(const struct KilnResult *result, size_t index);

// The diagnostic at `index`, or null past the last.
const struct KilnDiagnostic *kiln_result_diagnostic(const struct KilnResult *result, size_t index);

// The path of the removed output at `index`, or null past the last.
const char *kiln_result_removed(const struct KilnResult *result, size_t index);

// Frees a result, which may outlive its workspace. `result` may be null.
void kiln_result_free(struct KilnResult *result);

// Opens the workspace in the folder `root`. With a null `root`, its files are those of the file
// system in `options` and those of `kiln_set_file`. `options` may be null.
enum KilnStatus kiln_open(const char *root,
                          const struct KilnOptions *options,
                          struct KilnWorkspace **out);

// Stops watching and frees the workspace, which no other thread may be using. It may be null.
void kiln_close(struct KilnWorkspace *workspace);

// Lays a buffer over a file, which need not exist. The bytes are copied.
enum KilnStatus kiln_set_file(const struct KilnWorkspace *workspace,
                              const char *path,
                              const void *bytes,
                              size_t size);

// Hides a file, as if it were deleted.
enum KilnStatus kiln_remove_file(const struct KilnWorkspace *workspace, const char *path);

// Undoes `kiln_set_file` and `kiln_remove_file`.
enum KilnStatus kiln_revert_file(const struct KilnWorkspace *workspace, const char *path);

// Says that a file changed, appeared or went. With a null `path`, any may have.
enum KilnStatus kiln_file_changed(const struct KilnWorkspace *workspace, const char *path);

// Has builds do the variants that match `filter` first. With null, there is no focus.
enum KilnStatus kiln_set_focus(const struct KilnWorkspace *workspace, const char *filter);

// Brings every listed variant up to date. The result has the outputs that changed.
enum KilnStatus kiln_build(const struct KilnWorkspace *workspace, struct KilnResult **out);

// Builds one variant and no other. The result has all its outputs, changed or not.
enum KilnStatus kiln_variant(const struct KilnWorkspace *workspace,
                             const char *source,
                             const struct KilnValue *values,
                             size_t count,
                             struct KilnResult **out);

// The last good output at `path`, or with null all of them. This never waits for a build.
enum KilnStatus kiln_outputs(const struct KilnWorkspace *workspace,
                             const char *path,
                             struct KilnResult **out);

// Stops the builds that are running or waiting, soon.
enum KilnStatus kiln_cancel(const struct KilnWorkspace *workspace);

// Sets the one subscriber, or with null removes it from the next build on.
//
// It is called on the thread that builds. It may edit and read the workspace, and must not build.
enum KilnStatus kiln_subscribe(const struct KilnWorkspace *workspace,
                               KilnEventFn callback,
                               void *user);

// Builds on a thread of the library's: now, and after every save and every edit.
// With `poll_ms` above 0, files are read again that often, and the system's events are not used.
enum KilnStatus kiln_watch(const struct KilnWorkspace *workspace, uint32_t poll_ms);

// Stops watching, and waits for the watcher's thread.
enum KilnStatus kiln_unwatch(const struct KilnWorkspace *workspace);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADEKILN_H */
