FROM gcr.io/oss-fuzz-base/base-builder-rust
# opfuzz needs a newer compiler than the image's, and sanitizers need its unstable options.
ENV RUSTUP_TOOLCHAIN=1.100 RUSTC_BOOTSTRAP=1
RUN rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src
COPY . $SRC/opfuzz
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/opfuzz
