#!/bin/bash
# The package that `make package` built is whole, and its dependencies can be met.
# shellcheck source=tests/install/support/main_job.sh
source "$(dirname "$0")/support/main_job.sh"

major=$(grep -oE '[0-9]+' <<<"$version" | head -n 1)
release=$(sed -n "s/^default_version = '\(.*\)'/\1/p" "$build/pg_bayes.control")
package=$build/postgresql-$major-pg-bayes_${release}_$(dpkg --print-architecture).deb

depends=$(dpkg-deb --field "$package" Depends)
like "$depends" "postgresql-$major" 'it depends on its server'
like "$depends" 'libfmt' 'it depends on the libraries that it links'
like "$(apt-get --simulate --reinstall install "$package")" "Inst postgresql-$major-pg-bayes" \
  'apt can install it'

dpkg-deb --extract "$package" "$copy"
is "$(readelf --dynamic "$copy$pkglibdir/pg_bayes.so" | grep -cE 'RPATH|RUNPATH')" 0 \
  'it looks for no library in the build directory'
is "$(readelf --dynamic "$copy$pkglibdir/pg_bayes.so" | grep -c libhwy)" 0 \
  'it does not load the library of Highway, which is slow to start'
check_main_job

done_testing
