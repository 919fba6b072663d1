# Sourced from the repository's root: puts a virtual environment with requirements.txt first on the PATH.
venv=$PWD/target/venv
if ! cmp -s requirements.txt "$venv/requirements.txt"; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --requirement requirements.txt
  cp requirements.txt "$venv/requirements.txt"
fi
export PATH=$venv/bin:$PATH
