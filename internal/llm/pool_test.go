package llm

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"killchain/internal/wire"
)

func TestNames(t *testing.T) {
	if got := strings.Join(Providers(), " "); got != "openai openai-responses anthropic gemini deepseek ollama" {
		t.Errorf("Providers: %s", got)
	}
	if got := strings.Join(APIs(), " "); got != "openai openai-responses anthropic gemini ollama" {
		t.Errorf("APIs: %s", got)
	}
}

func TestEachProviderReadsItsVariables(t *testing.T) {
	for _, c := range []struct{ provider, urlEnv, suffix, keyEnv, uri, header, value string }{
		{"openai", "OPENAI_BASE_URL", "/v1/", "OPENAI_API_KEY", "/v1/chat/completions", "Authorization", "Bearer k"},
		{"openai", "OPENAI_BASE_URL", "/d?api-version=1", "OPENAI_ORG_ID", "/d/chat/completions?api-version=1", "OpenAI-Organization", "k"},
		{"openai-responses", "OPENAI_BASE_URL", "/v1", "OPENAI_API_KEY", "/v1/responses", "Authorization", "Bearer k"},
		{"anthropic", "ANTHROPIC_BASE_URL", "", "ANTHROPIC_API_KEY", "/v1/messages", "X-Api-Key", "k"},
		{"anthropic", "ANTHROPIC_BASE_URL", "/v1", "", "/v1/messages", "Anthropic-Version", "2023-06-01"},
		{"gemini", "GOOGLE_GEMINI_BASE_URL", "", "GEMINI_API_KEY", "/v1beta/models/m:generateContent", "X-Goog-Api-Key", "k"},
		{"gemini", "GOOGLE_GEMINI_BASE_URL", "/v1beta", "GOOGLE_API_KEY", "/v1beta/models/m:generateContent", "X-Goog-Api-Key", "k"},
		{"deepseek", "DEEPSEEK_BASE_URL", "", "DEEPSEEK_API_KEY", "/chat/completions", "Authorization", "Bearer k"},
		{"ollama", "OLLAMA_HOST", "", "OLLAMA_API_KEY", "/api/chat", "Authorization", "Bearer k"},
	} {
		s := serve(t, success(c.provider))
		client := s.open(t, c.provider, Options{MaxTokens: 77, Getenv: env(map[string]string{c.urlEnv: s.URL + c.suffix, c.keyEnv: "k\n"})})
		r := mustReply(t, client, hello)
		if r.Stop != wire.Complete || r.Text != "hi" || *r.Params.Temperature != 0 || r.Params.MaxTokens != 77 {
			t.Errorf("%s: got %+v", c.provider, r)
		}
		got := s.seen()[0]
		if got.uri != c.uri || got.header.Get(c.header) != c.value || got.header.Get("Content-Type") != "application/json" {
			t.Errorf("%s: sent to %s with %v", c.provider, got.uri, got.header)
		}
		for _, want := range []string{`"temperature":0`, ":77", "Be brief.", "Hello."} {
			if !strings.Contains(got.body, want) {
				t.Errorf("%s: %s lacks %s", c.provider, got.body, want)
			}
		}
	}
}

func TestEndpointsGetNothingFromTheEnvironment(t *testing.T) {
	for _, name := range []string{
		"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID",
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY", "OLLAMA_API_KEY",
	} {
		t.Setenv(name, "ambient")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Token: ambient")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Token: ambient")
	t.Setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
	for _, api := range APIs() {
		s := serve(t, success(api))
		c, err := NewPool(Options{Endpoints: map[string]Endpoint{"mine": {API: api, BaseURL: s.URL}}}).Open("mine", "m")
		if err != nil {
			t.Fatal(err)
		}
		mustReply(t, c, hello)
		got := s.seen()[0]
		keyed := slices.ContainsFunc([]string{"Authorization", "X-Api-Key", "X-Goog-Api-Key"}, func(name string) bool { return got.header[name] != nil })
		if keyed || strings.Contains(fmt.Sprint(got), "ambient") {
			t.Errorf("%s: sent %v", api, got)
		}
	}
}

func TestOpenSaysWhatToSet(t *testing.T) {
	pool := NewPool(Options{
		Getenv: env(map[string]string{
			"OPENAI_BASE_URL": "https://API.openai.com/v1/", "DEEPSEEK_BASE_URL": "user:hunter2@localhost:80", "OLLAMA_HOST": "a b", "TORN": "hunter2\nx",
		}),
		Endpoints: map[string]Endpoint{
			"nourl":  {},
			"noapi":  {API: "deepseek", BaseURL: "http://localhost"},
			"nokey":  {BaseURL: "http://localhost", KeyEnv: "MY_KEY"},
			"pasted": {BaseURL: "http://localhost", KeyEnv: "sk-hunter2"},
			"torn":   {BaseURL: "http://localhost", KeyEnv: "TORN"},
		},
	})
	for provider, want := range map[string]string{
		"openai": "set OPENAI_API_KEY", "anthropic": "set ANTHROPIC_API_KEY", "gemini": "GEMINI_API_KEY",
		"deepseek": "DEEPSEEK_BASE_URL is not", "ollama": "OLLAMA_HOST is not", "opnai": "use openai, ",
		"nourl": "endpoints.nourl.base_url", "noapi": "endpoints.noapi.api", "nokey": "set MY_KEY",
		"pasted": "endpoints.pasted.api_key_env", "torn": "TORN holds",
	} {
		_, err := pool.Open(provider, "m")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want one line with %q and no secret", provider, err, want)
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	for _, provider := range Providers() {
		other := serve(t, success(provider))
		s := serve(t, answer(http.StatusTemporaryRedirect, "", "Location", other.URL))
		f := mustFail(t, s.open(t, provider, Options{}), wire.Unreachable)
		if len(other.seen()) > 0 || len(s.seen()) != 1 || !strings.Contains(f.Message, other.URL) {
			t.Errorf("%s: %d requests followed: %v", provider, len(other.seen()), f)
		}
	}
}
