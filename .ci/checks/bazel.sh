# In a second checkout, the Bazel example runs no action and gives the same bytes, which are those of
# a plain build.
# All:
# Conda: bazel=7.7.1
coproc cache { exec "$ROOT/.ci/lib/http_cache.py"; }
W=$!
read -r port <&"${cache[0]}"
export JAVA_HOME=$(dirname "$(command -v bazel)")/../lib/jvm
for checkout in first second; do
    cp -r "$ROOT/examples/bazel" $checkout
    cp -r "$KILN" "$ROOT/workspace.toml" "$ROOT/shaders" $checkout/
    # With modules, Bazel would ask a registry for its own tools.
    touch $checkout/WORKSPACE
    (cd $checkout && bazel --batch --output_base="$T/base-$checkout" build :outputs \
        --noenable_bzlmod --remote_cache="http://127.0.0.1:$port" --remote_download_all 2>&1) | tee $checkout.log
done
grep -q 'processes: 2 remote cache hit, [0-9]* internal\.' second.log || fault "the second checkout ran an action"
diff -r first/bazel-bin/outputs second/bazel-bin/outputs || fault "the checkouts differ"
kiln build -q -C first --no-cache --out "$T/plain"
mkdir joined
for shard in first/bazel-bin/outputs/shard-*; do cp -rf --no-preserve=mode "$shard"/* joined/; done
diff -r -x manifest.json -x .kiln-outputs joined plain || fault "the shards differ from one build"
