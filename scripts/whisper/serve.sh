#!/usr/bin/env bash
# Serves Whisper on loopback with whisper.cpp, in the foreground.
# The first run downloads the model (290 MB for base) and converts it.
#
# Usage: [PORT=8080] [SIZE=base] [THREADS=4] serve.sh [WORK_FOLDER]
set -euo pipefail

die() { echo "serve.sh: $*" >&2; exit 1; }

command -v whisper-server >/dev/null || die "whisper-server is missing: install whisper.cpp from conda-forge or Homebrew"

here=$(cd "$(dirname "$0")" && pwd)
work=${1:-${XDG_CACHE_HOME:-$HOME/.cache}/killchain/whisper}
port=${PORT:-8080}
size=${SIZE:-base}
model=$work/ggml-$size.bin

case $size in
tiny | base | small) ;;
*) die "SIZE is $size: use tiny, base or small" ;;
esac

if [[ ! -f $model ]]; then
	command -v hf >/dev/null || die "hf is missing: pip install huggingface_hub"
	python3 -c 'import numpy' 2>/dev/null || die "numpy is missing: pip install numpy"
	download=$work/download-$size
	mkdir -p "$download"
	hf download "openai/whisper-$size" --local-dir "$download" \
		model.safetensors config.json preprocessor_config.json vocab.json
	# Renamed last, so that an interrupted conversion leaves no model.
	python3 "$here/convert.py" "$download" "$download/model.bin"
	mv "$download/model.bin" "$model"
	rm -r "$download"
fi

echo "Serving Whisper $size. Ctrl-C stops it."
echo "Use: killchain run --transcriber http://127.0.0.1:$port/inference"
# Flash attention is made for GPUs, and slows a CPU down.
exec whisper-server --model "$model" --host 127.0.0.1 --port "$port" --threads "${THREADS:-4}" --no-flash-attn
