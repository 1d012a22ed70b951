package llm

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"killchain/internal/wire/ollama"
)

var ollamaNative = provider{
	name:      "ollama",
	api:       true,
	baseURL:   "http://127.0.0.1:11434",
	urlEnv:    "OLLAMA_HOST",
	keyEnvs:   []string{"OLLAMA_API_KEY"},
	keyless:   true,
	maxTokens: 4096,
	tidyURL:   OllamaURL,
	encode:    ollama.Encode,
	decode:    ollama.Decode,
	connect: func(t target, _ string, client *http.Client) (sender, error) {
		return func(ctx context.Context, body []byte) error {
			return askOllama(ctx, client, http.MethodPost, t.base+"/api/chat", t.key, body)
		}, nil
	},
}

// raiseWindow is the way out of a prompt that doesn't fit in Ollama.
const raiseWindow = "; restart Ollama with a larger OLLAMA_CONTEXT_LENGTH"

// OllamaURL reads OLLAMA_HOST as Ollama does. The variable also tells the
// server where to listen, so it may lack a scheme, a host or a port.
func OllamaURL(host string) string {
	host = strings.TrimSuffix(strings.TrimSuffix(strings.Trim(host, `"'`), "/v1"), "/api")
	if host == "ollama.com" {
		return "https://ollama.com"
	}
	scheme, rest, explicit := strings.Cut(host, "://")
	if !explicit {
		scheme, rest = "http", host
	}
	authority, path, _ := strings.Cut(rest, "/")
	name, port, err := net.SplitHostPort(authority)
	if strings.Contains(authority, "@") || (err != nil && explicit) {
		return scheme + "://" + rest
	}
	if err != nil {
		name = strings.Trim(authority, "[]")
	}
	if name == "" || net.ParseIP(name).IsUnspecified() {
		name = "127.0.0.1"
	}
	return strings.TrimSuffix(scheme+"://"+net.JoinHostPort(name, cmp.Or(port, "11434"))+"/"+path, "/")
}

func askOllama(ctx context.Context, client *http.Client, method, url, key string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	res, err := client.Do(req)
	if err != nil {
		return err
	}
	return res.Body.Close()
}

// A windowCache holds an Ollama model's context length for a minute at a time,
// since the server may be restarted with another.
type windowCache struct {
	mu     sync.Mutex
	tokens int
	asked  time.Time
}

// ollamaWindow returns the model's context length, or 0 if the server doesn't
// say. It is known only while the model is loaded, as it is after a reply.
func (c *Client) ollamaWindow(ctx context.Context) int {
	c.window.mu.Lock()
	defer c.window.mu.Unlock()
	if time.Since(c.window.asked) < time.Minute {
		return c.window.tokens
	}
	url := strings.TrimSuffix(c.target.base, "/v1") + "/api/ps"
	res, err := exchange(ctx, min(c.timeout, 5*time.Second), func(ctx context.Context) error {
		return askOllama(ctx, c.http, http.MethodGet, url, c.target.key, nil)
	})
	if ctx.Err() == nil {
		c.window.asked = time.Now()
	}
	if err == nil {
		c.window.tokens = cmp.Or(ollama.Window(res.body, c.model), c.window.tokens)
	}
	return c.window.tokens
}
