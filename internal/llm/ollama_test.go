package llm

import (
	"strings"
	"testing"

	"killchain/internal/wire"
)

func TestOllamaHost(t *testing.T) {
	for host, want := range map[string]string{
		"":                        "http://127.0.0.1:11434",
		"0.0.0.0":                 "http://127.0.0.1:11434",
		":8080":                   "http://127.0.0.1:8080",
		"[::]:8080":               "http://127.0.0.1:8080",
		"::1":                     "http://[::1]:11434",
		`"gpu.example"`:           "http://gpu.example:11434",
		"gpu.example:81/llm/":     "http://gpu.example:81/llm",
		"http://0.0.0.0:11434/v1": "http://127.0.0.1:11434",
		"https://gpu.example":     "https://gpu.example",
		"https://u:p@gpu.example": "https://gpu.example",
		"ollama.com":              "https://ollama.com",
	} {
		_, got, err := Options{Getenv: env(map[string]string{"OLLAMA_HOST": host})}.resolve("ollama")
		if err != nil || got.base != want {
			t.Errorf("%q: got %q, %v; want %q", host, got.base, err, want)
		}
	}
}

func TestOllamaOverflowNamesTheSetting(t *testing.T) {
	s := serve(t, answer(400, `{"error":"the input length exceeds the context length"}`))
	if f := mustFail(t, s.open(t, "ollama", Options{}), wire.TooLong); !strings.Contains(f.Message, "OLLAMA_CONTEXT_LENGTH") {
		t.Error(f)
	}
}

func TestOllamasSilentCutIsNotComplete(t *testing.T) {
	for provider, body := range map[string]string{
		"ollama": `{"done":true,"done_reason":"stop","message":{},"prompt_eval_count":2990}`,
		"openai": `{"system_fingerprint":"fp_ollama","choices":[{"finish_reason":"stop","message":{}}],"usage":{"prompt_tokens":2990}}`,
	} {
		for window, want := range map[string]wire.Stop{"3000": wire.PromptCut, "8192": wire.Complete} {
			s := serve(t, answer(200, body))
			s.loaded = `{"models":[{"name":"m:latest","context_length":` + window + `}]}`
			c := s.open(t, provider, Options{Endpoints: map[string]Endpoint{provider: {API: provider, BaseURL: s.URL + "/v1"}}})
			r := mustReply(t, c, hello)
			if r.Stop != want || strings.Contains(r.Detail, "OLLAMA_CONTEXT_LENGTH") != (want == wire.PromptCut) {
				t.Errorf("%s with a window of %s: got %q %s", provider, window, r.Stop, r.Detail)
			}
		}
	}
}
