#!/bin/bash
# `make && make install` in a clone of the last commit gives an extension that outlives the clone.
# shellcheck source=tests/install/support/main_job.sh
source "$(dirname "$0")/support/main_job.sh"

git clone --quiet "file://$checkout" "$home/clone"
make -C "$home/clone" BUILD=build >&2
make -C "$home/clone" BUILD=build install DESTDIR="$copy" >&2
rm -rf "$home/clone"
check_main_job

done_testing
