#!/bin/sh
# run.sh PODFIT short|full [UNITTEST_OPTION...]: tests `podfit submit` against Debian's Slurm.
# It needs root. All runs in namespaces of its own, and ends with them.
set -eu
here=$(dirname "$(realpath "$0")")
PODFIT=$(realpath "$1")
export PODFIT
case $2 in
  short) pattern=submit_test.py ;;
  full) pattern='*_test.py' ;;
  *) echo "usage: $0 PODFIT short|full [UNITTEST_OPTION...]" >&2 && exit 2 ;;
esac
shift 2
"$here/../../../scripts/install-packages" iproute2 munge slurm-client slurmctld slurmd

# With 127.0.0.1 as its only address, getaddrinfo takes a host to have no IPv4. The shell stays, as
# the first process must reap orphans.
# shellcheck disable=SC2016
exec unshare --net --uts --pid --mount-proc --kill-child sh -ec '
  ip link set lo up
  ip address add 127.0.0.2/8 dev lo
  hostname localhost
  python3 -B -m unittest discover "$@"
  exit' sh --start-directory "$here" --pattern "$pattern" "$@"
