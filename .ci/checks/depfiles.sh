# Make and Ninja follow headers with odd names, go on when one is deleted, and run again after an error.
# Apt: make ninja-build
mkdir s
headers=('a b#$.h' 'c:50%.h' 'd[1].h')
shader() {
    { echo '#version 450'; for header; do echo "#include \"$header\""; done; echo 'void main() {}'; } >s/a.comp
}
echo 'shader = [{ path = "s/*.comp" }]' >workspace.toml
printf 'build/manifest.json:\n\tkiln build -q --depfile k.d; status=$$?; echo >>runs; exit $$status\n-include k.d\n' >Makefile
printf 'rule k\n  command = kiln build -q --depfile k.d; status=$$?; echo >>runs; exit $$status\n' >build.ninja
printf '  depfile = k.d\n  restat = 1\nbuild build/manifest.json: k\n' >>build.ninja

# Starts the tool twice, and prints how often kiln ran.
twice() {
    : >runs
    $tool >/dev/null 2>&1 || true
    $tool >/dev/null 2>&1 || true
    wc -l <runs
    sleep 0.05
}
for tool in make ninja; do
    rm -rf build k.d s/*
    for header in "${headers[@]}"; do echo '//' >"s/$header"; done
    shader "${headers[@]}"
    expect "$tool, first build" "$(twice)" 1
    for header in "${headers[@]}"; do
        echo '//' >>"s/$header"
        expect "$tool, $header edited" "$(twice)" 1
    done
    rm s/*.h
    expect "$tool, headers deleted" "$(twice)" 2
    shader
    expect "$tool, mended" "$(twice)" 1
    cp s/a.comp s/b.comp
    expect "$tool, a new shader" "$(twice)" 1
done
