FROM gcr.io/oss-fuzz-base/base-builder-rust
COPY . $SRC/opfuzz
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/opfuzz
