#!/usr/bin/env bash
# Installs the pinned peers in DIR, unless these versions are there already.
set -euo pipefail
dir=${1:?usage: install.sh DIR}

conda=(nodejs=24.16.0 python=3.12)
npm=(promptfoo@0.126.0)
requirements=$(dirname "$0")/requirements.txt

pins="${conda[*]} ${npm[*]} $(cksum <"$requirements")"
if [[ -f $dir/installed && $(<"$dir/installed") == "$pins" ]]; then
	exit
fi
echo "Installing promptfoo and Inspect AI in $dir" >&2
rm -rf "${dir:?}"/{installed,runtimes,node_modules,package.json,package-lock.json}
micromamba create --quiet --yes --prefix "$dir/runtimes" --channel conda-forge "${conda[@]}"
PATH=$dir/runtimes/bin:$PATH
python -m pip install --quiet --disable-pip-version-check --root-user-action ignore --requirement "$requirements"
npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund --loglevel error "${npm[@]}"
echo "$pins" >"$dir/installed"
