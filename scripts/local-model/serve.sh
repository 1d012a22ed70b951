#!/usr/bin/env bash
# Serves SmolLM2-1.7B-Instruct on loopback with Ollama, in the foreground.
# The first run downloads 3.4 GB and needs about 12 GB of disk to convert it.
#
# Usage: [PORT=11434] serve.sh [WORK_FOLDER]
set -euo pipefail

die() { echo "serve.sh: $*" >&2; exit 1; }

command -v ollama >/dev/null || die "ollama is missing: install it from ollama.com or conda-forge"
command -v hf >/dev/null || die "hf is missing: pip install huggingface_hub"

here=$(cd "$(dirname "$0")" && pwd)
work=${1:-${XDG_CACHE_HOME:-$HOME/.cache}/killchain/local-model}
mkdir -p "$work"
cd "$work"

export OLLAMA_HOST=127.0.0.1:${PORT:-11434} OLLAMA_MODELS=$PWD/models
export OLLAMA_CONTEXT_LENGTH=8192 OLLAMA_KEEP_ALIVE=-1 OLLAMA_NO_CLOUD=1
# The import labels this model's pre-tokenizer "default". The old engine then
# splits punctuation, and so all JSON, unlike in training; the new one does not.
export OLLAMA_NEW_ENGINE=1

up() { ollama list >/dev/null 2>&1; }
up && die "$OLLAMA_HOST is in use: stop that server or set PORT"

ollama serve >server.log 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server"' EXIT
until up; do
	kill -0 "$server" 2>/dev/null || die "ollama stopped: $(tail -n 1 server.log)"
	sleep 0.5
done

if ! ollama show smollm2-weights >/dev/null 2>&1; then
	hf download HuggingFaceTB/SmolLM2-1.7B-Instruct --local-dir download \
		model.safetensors config.json generation_config.json \
		tokenizer.json tokenizer_config.json special_tokens_map.json
	echo 'FROM .' >download/Modelfile
	ollama create smollm2-weights --quantize q8_0 --file download/Modelfile
	rm -r download
fi
# Cheap, so done at every start: an edited template needs no new conversion.
ollama create smollm2-tools --file "$here/Modelfile"

echo "Serving on http://$OLLAMA_HOST (log: $PWD/server.log). Ctrl-C stops it."
echo "Use: OLLAMA_HOST=$OLLAMA_HOST killchain run --model ollama:smollm2-tools"
wait "$server"
