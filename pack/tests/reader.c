/* For each pack named, prints its status, and then each output as `kiln_pack_find` gives it. */
#include <shadekiln_pack.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **paths) {
    for (int n = 1; n < count; n++) {
        FILE *file = fopen(paths[n], "rb");
        if (!file || fseek(file, 0, SEEK_END) != 0) return 1;
        size_t size = (size_t)ftell(file);
        void *bytes = malloc(size);
        rewind(file);
        if (fread(bytes, 1, size, file) != size || fclose(file) != 0) return 1;

        KilnPack pack;
        printf("%d\n", (int)kiln_pack_open(&pack, bytes, size));
        for (size_t i = 0; i < pack.count; i++) {
            KilnPackEntry it = kiln_pack_entry(&pack, i), found;
            if (!kiln_pack_find(&pack, it.source, it.permutation, it.target, it.entry, &found)) return 1;
            if (kiln_pack_find(&pack, it.source, it.permutation, "none", NULL, &found)) return 1;
            printf("%s %s %s %s %s ", found.source, found.permutation, found.target, found.entry, found.stage);
            fwrite(found.bytes, 1, found.size, stdout);
        }
        free(bytes);
    }
    return 0;
}
