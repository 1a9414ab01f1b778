FROM gcr.io/oss-fuzz-base/base-builder-rust
# yrs, the subject of crdt_convergence, needs a newer compiler than the image's.
ENV RUSTUP_TOOLCHAIN=nightly-2026-04-14
RUN rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src
# The same as main_repo in project.yaml.
ARG REPOSITORY=""
RUN git clone --depth 1 "$REPOSITORY" $SRC/opfuzz
COPY build.sh $SRC/
WORKDIR $SRC/opfuzz
