FROM gcr.io/oss-fuzz-base/base-builder-rust
# The same as main_repo in project.yaml.
ARG REPOSITORY=""
RUN git clone --depth 1 "$REPOSITORY" $SRC/opfuzz
COPY build.sh $SRC/
WORKDIR $SRC/opfuzz
