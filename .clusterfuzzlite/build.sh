#!/bin/bash -eu
exec "$SRC/opfuzz/fuzz/package.sh"
