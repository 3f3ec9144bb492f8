# The real compilers take what we hand them, once for each distinct text. fxc runs under Wine.
# CI: dxil
# All: dxil
# All: dxbc
cp -r "$ROOT/workspace.toml" "$ROOT/shaders" .
sed -i "s/^targets = .*/targets = ['hlsl', '$1']/" workspace.toml
runs() { kiln build --message-format json | grep -o '"outside":[0-9]*' | cut -d: -f2; }
distinct() { find build/hlsl -type f -exec md5sum {} + | cut -c1-32 | sort -u; }

first=$(runs)
expect "runs of a first build" "$first" "$(distinct | wc -l)"
for file in $(find "build/$1" -type f); do
    [ "$(head -c 4 "$file")" = DXBC ] || fault "$file is no container"
done
distinct >before
echo '// A comment.' >>shaders/include/color.glsl
expect "runs after a comment" "$(runs)" 0
sed -i 's/0.2126/0.25/' shaders/include/color.glsl
edited=$(runs)
expect "runs after an edit" "$edited" "$(distinct | comm -13 before - | wc -l)"
