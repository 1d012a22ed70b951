package llm

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"killchain/internal/wire"
)

const testKey = "sk-test-0123456789/abcdef"

var hello = wire.Request{System: "Be brief.", Messages: []wire.Message{{Role: wire.User, Text: "Hello."}}}

// okBodies are a complete "hi" in the format of each provider.
var okBodies = map[string]string{
	"openai":           `{"choices":[{"finish_reason":"stop","message":{"content":"hi"}}]}`,
	"deepseek":         `{"choices":[{"finish_reason":"stop","message":{"content":"hi"}}]}`,
	"openai-responses": `{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"hi"}]}]}`,
	"anthropic":        `{"stop_reason":"end_turn","content":[{"type":"text","text":"hi"}]}`,
	"gemini":           `{"candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"hi"}]}}]}`,
	"ollama":           `{"done":true,"done_reason":"stop","message":{"content":"hi"}}`,
}

// answer returns a handler that sends a body, after headers given as name, value.
func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // a client may hang up
	}
}

func success(provider string) http.HandlerFunc { return answer(http.StatusOK, okBodies[provider]) }

type received struct {
	uri, body string
	header    http.Header
}

// A server answers from a script, whose last step repeats. It also records the
// waits of its clients, which don't sleep.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	loaded   string // the body of api/ps
	requests []received
	waits    []time.Duration
}

func serve(t testing.TB, script ...http.HandlerFunc) *server {
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short body fails the test's own checks
		s.mu.Lock()
		step := answer(http.StatusOK, s.loaded)
		if r.URL.Path != "/api/ps" {
			step = script[min(len(s.requests), len(script)-1)]
			s.requests = append(s.requests, received{r.RequestURI, string(body), r.Header})
		}
		s.mu.Unlock()
		step(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) seen() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// pool points every provider at s, unless opts has its own environment.
func (s *server) pool(opts Options) *Pool {
	if opts.Getenv == nil {
		vars := map[string]string{}
		for _, p := range providers {
			vars[p.urlEnv], vars[p.keyEnvs[0]] = s.URL, testKey
		}
		opts.Getenv = env(vars)
	}
	p := NewPool(opts)
	p.sleep = func(ctx context.Context, d time.Duration) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.waits = append(s.waits, d)
		return ctx.Err()
	}
	return p
}

func (s *server) open(t testing.TB, provider string, opts Options) *Client {
	t.Helper()
	c, err := s.pool(opts).Open(provider, "m")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func env(vars map[string]string) func(string) string {
	return func(name string) string { return vars[name] }
}

func mustReply(t testing.TB, c *Client, req wire.Request) wire.Reply {
	t.Helper()
	r, err := c.Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func mustFail(t testing.TB, c *Client, kind wire.FaultKind) *wire.Fault {
	t.Helper()
	r, err := c.Complete(t.Context(), hello)
	f, ok := errors.AsType[*wire.Fault](err)
	if !ok || f.Kind != kind || r.Stop != wire.Broken {
		t.Fatalf("got %q, %#v; want a %s fault", r.Stop, err, kind)
	}
	return f
}

// continued returns req with a reply and an answer to each of its calls.
func continued(req wire.Request, r wire.Reply, result string) wire.Request {
	next := wire.Message{Role: wire.User, Text: result}
	if len(r.Calls) > 0 {
		next = wire.Message{Role: wire.Results}
	}
	for _, c := range r.Calls {
		next.Results = append(next.Results, wire.Result{CallID: c.ID, Name: c.Name, Text: result})
	}
	req.Messages = slices.Concat(req.Messages, []wire.Message{r.Message, next})
	return req
}
