/* Builds a workspace in memory and lists its outputs. usage: main WORKSPACE
 *
 *   cc main.c $(pkg-config --cflags --libs shadekiln)
 */
#include <shadekiln.h>
#include <stdio.h>

int main(int argc, char **argv) {
    KilnWorkspace *workspace = NULL;
    KilnResult *result = NULL;
    if (kiln_open(argc > 1 ? argv[1] : ".", NULL, &workspace) != KILN_STATUS_OK ||
        kiln_build(workspace, &result) != KILN_STATUS_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
    }

    const KilnDiagnostic *diagnostic;
    for (size_t i = 0; (diagnostic = kiln_result_diagnostic(result, i)); i++) {
        fputs(diagnostic->rendered, stderr);
    }
    const KilnOutput *output;
    for (size_t i = 0; (output = kiln_result_output(result, i)); i++) {
        printf("%s: %zu bytes\n", output->path, output->size);
    }

    bool ok = kiln_result_ok(result);
    kiln_result_free(result);
    kiln_close(workspace);
    return ok ? 0 : 1;
}
