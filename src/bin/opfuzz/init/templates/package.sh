#!/bin/bash -eu
# Builds every target of this fuzz crate into $OUT, with its seed corpus and options, as OSS-Fuzz
# and ClusterFuzzLite want them.
cd "$(dirname "$0")"
export CARGO_TARGET_DIR="$WORK/target"
cargo fuzz build -O --debug-assertions --fuzz-dir .

for target in $(cargo fuzz list --fuzz-dir .); do
  cp "$CARGO_TARGET_DIR/$(rustc --print host-tuple)/release/$target" "$OUT/"
  printf '[libfuzzer]\nmax_len = 16384\nentropic_scale_per_exec_time = 1\n' > "$OUT/$target.options"
  if compgen -G "corpus/$target/*" > /dev/null; then
    zip --quiet --junk-paths --recurse-paths "$OUT/${target}_seed_corpus.zip" "corpus/$target"
  fi
done
