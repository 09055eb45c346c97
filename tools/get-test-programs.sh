#!/bin/sh
# Install the programs that the tests drive, unless they are there already.
set -eu

have() {
  for name in "$@"; do
    command -v "$name" >/dev/null && return 0
  done
  return 1
}

from_debian() {
  [ "$(id -u)" = 0 ] && have apt-get && apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

have "${IRLENS_CHROMIUM:-chromium-headless-shell}" ||
  from_debian chromium-headless-shell fonts-dejavu-core ||
  have chromium chromium-browser google-chrome ||
  from_debian chromium fonts-dejavu-core ||
  playwright install chromium

# Without these, their tests are skipped, except in CI.
have "${IRLENS_FIREFOX:-firefox-esr}" firefox || from_debian firefox-esr ||
  echo "No Firefox was found." >&2
have mlir-opt mlir-opt-22 || from_debian mlir-22-tools || echo "No mlir-opt was found." >&2

# The install tests need the newest Python that Enzyme has a wheel for. Failing this, uv fetches it.
[ -x .tools/python-3.14/bin/python ] || ! have micromamba ||
  micromamba create --quiet --yes --prefix "$PWD/.tools/python-3.14" --channel conda-forge python=3.14 ||
  echo "micromamba could not install Python 3.14." >&2

# The readers' tests also run on the oldest Python that irlens accepts, whose `re` has other faults.
[ -x .tools/python-3.11.0/bin/python ] || ! have micromamba ||
  micromamba create --quiet --yes --prefix "$PWD/.tools/python-3.11.0" --channel conda-forge python=3.11.0 ||
  echo "micromamba could not install Python 3.11.0." >&2
