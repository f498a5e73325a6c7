#!/bin/sh
# run.sh PODFIT short|full [UNITTEST_OPTION...]: tests `podfit controller` against a real control
# plane on loopback, which it installs and starts. It needs micromamba.
set -eu

here=$(dirname "$(realpath "$0")")
PODFIT=$(realpath "$1")
case $2 in
  short) tests=short_test ;;
  full) tests="short_test full_test" ;;
  *) echo "usage: run.sh PODFIT short|full" >&2 && exit 2 ;;
esac
shift 2

"$here/../../../scripts/install-packages" etcd-server openssl libcurl4
KUBERNETES=${XDG_CACHE_HOME:-$HOME/.cache}/podfit/kubernetes-1.34
[ -x "$KUBERNETES/bin/kube-apiserver" ] ||
  micromamba create -q -y -p "$KUBERNETES" --override-channels -c conda-forge \
    kubernetes-server=1.34 kubernetes-client=1.34

export PODFIT KUBERNETES
cd "$here"
# shellcheck disable=SC2086
exec python3 -B -m unittest -v "$@" $tests
