# Sourced by the other scripts: `set_up [EXTRA]` makes $venv ready. It speaks on standard error only.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

need_javac() {
  # macOS has a javac that only asks for a JDK, so run it rather than look for it.
  javac -version >/dev/null 2>&1 && return
  if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    echo "javac is missing: installing default-jdk-headless with apt-get."
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq default-jdk-headless
    return
  fi
  echo "javac is missing. Install a JDK (17 or later) with this line, then run the command again:"
  if command -v apt-get >/dev/null; then
    echo "  sudo apt-get install default-jdk-headless"
  elif command -v dnf >/dev/null; then
    echo "  sudo dnf install java-latest-openjdk-devel"
  elif command -v brew >/dev/null; then
    echo "  brew install --cask temurin"
  else
    echo "  conda install -c conda-forge openjdk"
  fi
  exit 2
}

set_up() {
  local extra=${1:-} inputs
  local stamp=$venv/installed$extra
  inputs=$(cd "$root" && { pwd; find pyproject.toml hatch_build.py java -type f -exec cksum {} + | sort; } | cksum)
  if [ -f "$root/preabridge/engines/preabridge.jar" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$inputs" ]; then
    return
  fi
  need_javac
  echo "Setting up $venv (a minute or two the first time)."
  [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --no-compile --editable "$root${extra:+[$extra]}"
  # pip would compile on one core, and the libraries' own tests too. A file that fails here is only left uncompiled.
  "$venv/bin/python" -m compileall -qq -j 0 -x '/tests/' "$venv/lib" || true
  echo "$inputs" | tee "$venv/installed" >"$stamp"
} >&2
