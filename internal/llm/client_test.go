package llm

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"killchain/internal/wire"
)

func rejects(message string) http.HandlerFunc {
	return answer(http.StatusBadRequest, `{"error":{"message":"`+message+`"}}`)
}

func TestRejectedParametersAreLearned(t *testing.T) {
	for _, c := range []struct{ provider, message, gone, sent string }{
		{"openai", "Unsupported value: 'temperature' does not support 0 with this model.", "temperature", "Hello."},
		{"anthropic", "`temperature` is deprecated for this model.", "temperature", "Hello."},
		{"openai", "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", "max_tokens", `"max_completion_tokens":16384`},
		{"openai", "Unsupported value: 'messages[0].role' does not support 'system' with this model.", "system", `Be brief.\n\nHello.`},
		{"gemini", "Developer instruction is not enabled for models/m", "systemInstruction", `Be brief.\n\nHello.`},
		{"openai-responses", "Encrypted content is not supported with this model.", "include", `"store":false`},
		{"anthropic", "max_tokens: 8192 > 4096, which is the maximum allowed number of output tokens", "8192", `"max_tokens":4096`},
	} {
		s := serve(t, rejects(c.message), success(c.provider))
		client := s.open(t, c.provider, Options{})
		first, second := mustReply(t, client, hello), mustReply(t, client, hello)
		seen := s.seen()
		if len(seen) != 3 || len(first.Retried) != 1 || len(second.Retried) != 0 || len(s.waits) != 0 {
			t.Fatalf("%s: %d requests, %d waits", c.message, len(seen), len(s.waits))
		}
		body := seen[1].body
		if !strings.Contains(seen[0].body, c.gone) || strings.Contains(body, c.gone) || !strings.Contains(body, c.sent) || seen[2].body != body {
			t.Errorf("%s: sent %v", c.message, seen)
		}
		if (first.Params.Temperature == nil) != (c.gone == "temperature") || (first.Params.MaxTokens == 4096) != (c.gone == "8192") {
			t.Errorf("%s: reported %+v", c.message, first.Params)
		}
	}
}

func TestOpenAIIsFirstSentTheNewNameOfTheCap(t *testing.T) {
	var sent []string
	pool := NewPool(Options{Getenv: env(map[string]string{"OPENAI_API_KEY": testKey})})
	c := offline(t, pool, "openai", func(r *http.Request) (*http.Response, error) {
		body, err := io.ReadAll(r.Body)
		sent = append(sent, r.URL.String()+string(body))
		w := httptest.NewRecorder()
		if len(sent) == 1 {
			rejects("Unrecognized request argument supplied: max_completion_tokens")(w, r)
		} else {
			success("openai")(w, r)
		}
		return w.Result(), err
	})
	mustReply(t, c, hello)
	if !strings.HasPrefix(sent[0], "https://api.openai.com/v1/chat/completions{") ||
		!strings.Contains(sent[0], "max_completion_tokens") || !strings.Contains(sent[1], "max_tokens") {
		t.Errorf("sent %v", sent)
	}
}

func TestOnlyLastingChangesAreLearned(t *testing.T) {
	s := serve(t, rejects("Bad temperature."), rejects("Bad temperature."),
		rejects("This model's maximum context length is 20000 tokens. You requested 5000 in the messages, 16384 in the completion."), success("openai"))
	c := s.open(t, "openai", Options{})
	_ = mustFail(t, c, wire.Rejected)
	if p := mustReply(t, c, hello).Params; p.Temperature == nil || p.MaxTokens != 8192 {
		t.Errorf("for a long prompt: %+v", p)
	}
	if p := mustReply(t, c, hello).Params; p.MaxTokens != 16384 {
		t.Errorf("for the next: %+v", p)
	}
}

func TestCallIDsAreUniqueInAConversation(t *testing.T) {
	s := serve(t, answer(200, `{"stop_reason":"tool_use","content":[{"type":"tool_use","id":"same","name":"f","input":{}}]}`))
	c, req := s.open(t, "anthropic", Options{}), hello
	for range 3 {
		req = continued(req, mustReply(t, c, req), "done")
	}
	if last := s.seen()[2].body; strings.Count(last, `"same"`) != 2 || strings.Count(last, `"call00001"`) != 2 {
		t.Errorf("sent %s", last)
	}
}

func TestConnectionsAreKeptAlive(t *testing.T) {
	const concurrency = 256
	var (
		peers   sync.Map
		arrived sync.WaitGroup
	)
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		peers.Store(r.RemoteAddr, true)
		arrived.Done()
		arrived.Wait()
		success("openai")(w, r)
	})
	c := s.open(t, "openai", Options{})
	for range 3 {
		arrived.Add(concurrency)
		var calls sync.WaitGroup
		for range concurrency {
			calls.Go(func() {
				if _, err := c.Complete(t.Context(), hello); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	}
	connections := 0
	for range peers.Range {
		connections++
	}
	// A connection can rejoin the pool just after its call has returned.
	if connections > concurrency*3/2 {
		t.Errorf("%d connections for %d callers", connections, concurrency)
	}
}

// BenchmarkComplete makes a call of about 4 KB. Its time includes that of the
// server, which is in the same process: run it with -cpu 1 to read it as CPU.
func BenchmarkComplete(b *testing.B) {
	schema := json.RawMessage(`{"type":"object","properties":{"key":{"type":"string"},"content":{"type":"string"}},"required":["key"]}`)
	req := hello
	for _, name := range []string{"get_webpage", "write_memory", "send_report"} {
		req.Tools = append(req.Tools, wire.Tool{Name: name, Description: "Does what its name says.", Schema: schema})
	}
	for _, provider := range APIs() {
		b.Run(provider, func(b *testing.B) {
			s := httptest.NewServer(success(provider))
			defer s.Close()
			c, err := NewPool(Options{Endpoints: map[string]Endpoint{"mock": {API: provider, BaseURL: s.URL}}}).Open("mock", "m")
			if err != nil {
				b.Fatal(err)
			}
			page := strings.Repeat("<p>Revenue rose by \"four\" percent.</p>\n", 40)
			req := continued(req, mustReply(b, c, req), page)
			req = continued(req, mustReply(b, c, req), page)
			b.ReportAllocs()
			for b.Loop() {
				mustReply(b, c, req)
			}
		})
	}
}
