package llm

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"killchain/internal/wire"
)

func TestHintsAreHonoured(t *testing.T) {
	const now, later = "Mon, 02 Jan 2006 15:04:05 GMT", "Mon, 02 Jan 2006 15:04:45 GMT"
	for want, refusal := range map[time.Duration]http.HandlerFunc{
		250 * time.Millisecond:   answer(429, "", "Retry-After-Ms", "250", "Retry-After", "1"),
		time.Minute:              answer(529, "", "Retry-After", "60"),
		40 * time.Second:         answer(503, "", "Date", now, "Retry-After", later),
		2 * time.Second:          answer(402, "", "Retry-After", "2"),
		36500 * time.Millisecond: answer(429, `{"error":{"details":[{"violations":[]},{"retryDelay":"36.5s"}]}}`),
	} {
		for _, provider := range Providers() {
			s := serve(t, refusal, success(provider))
			r := mustReply(t, s.open(t, provider, Options{}), hello)
			if len(s.waits) != 1 || s.waits[0] < want || s.waits[0] > want+want/10 || len(r.Retried) != 1 {
				t.Errorf("%s: waited %v after %v, want %v", provider, s.waits, r.Retried, want)
			}
		}
	}
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestAttemptsAreBounded(t *testing.T) {
	for name, c := range map[string]struct {
		step     http.HandlerFunc
		kind     wire.FaultKind
		attempts int
		says     string
	}{
		"gateway page":     {answer(502, "<html>\n<h1>Bad Gateway</h1></html>"), wire.Transient, 6, "Bad Gateway"},
		"error in a 200":   {answer(200, `{"error":{"message":"engine died"}}`), wire.Transient, 6, "engine died"},
		"empty 200":        {answer(200, ""), wire.Transient, 6, "malformed"},
		"hang-up":          {hangUp, wire.Transient, 6, "lost the connection"},
		"short body":       {answer(200, okBodies["openai"], "Content-Length", "999"), wire.Transient, 6, "lost the connection"},
		"not gzip":         {answer(200, okBodies["openai"], "Content-Encoding", "gzip"), wire.Transient, 6, "gzip"},
		"unreadable hint":  {answer(429, "", "Retry-After", "NaN"), wire.Transient, 6, "6 attempts"},
		"endless hints":    {answer(429, "", "Retry-After", "1"), wire.Transient, 10, "10 attempts"},
		"absurd hint":      {answer(503, "", "Retry-After", "1e999"), wire.Transient, 1, "asks for a wait"},
		"a day's wait":     {answer(429, "", "Retry-After", "86400"), wire.NoQuota, 1, "24h"},
		"told not to":      {answer(500, "", "X-Should-Retry", "false"), wire.Transient, 1, "no message"},
		"told to":          {answer(400, "", "X-Should-Retry", "true"), wire.Transient, 6, "6 attempts"},
		"bad key":          {answer(401, "no", "Retry-After", "1"), wire.BadKey, 1, "_API_KEY"},
		"unknown model":    {answer(404, "no"), wire.UnknownModel, 1, `"m"`},
		"spent quota":      {answer(429, `{"error":{"type":"insufficient_quota"}}`, "X-Should-Retry", "true"), wire.NoQuota, 1, "quota"},
		"content filter":   {answer(400, `{"error":{"code":"content_filter"}}`), wire.Filtered, 1, "filter"},
		"prompt too long":  {answer(400, `{"error":{"code":"context_length_exceeded"}}`), wire.TooLong, 1, "length"},
		"plain rejection":  {answer(400, "bad schema"), wire.Rejected, 1, "bad schema"},
		"reply has no end": {endless, wire.Rejected, 1, "16 MiB"},
	} {
		for _, provider := range Providers() {
			t.Run(name+"/"+provider, func(t *testing.T) {
				s := serve(t, c.step)
				f := mustFail(t, s.open(t, provider, Options{}), c.kind)
				var waited time.Duration
				for _, wait := range s.waits {
					waited += wait
				}
				if len(s.seen()) != c.attempts || waited > 30*time.Second || !strings.Contains(f.Message, c.says) {
					t.Errorf("%d attempts over %v: %v", len(s.seen()), waited, f)
				}
			})
		}
	}
}

func endless(w http.ResponseWriter, _ *http.Request) {
	padding := strings.Repeat(" ", 1<<20)
	for {
		if _, err := io.WriteString(w, padding); err != nil {
			return
		}
	}
}

func TestAServerThatNeverAnsweredIsUnreachable(t *testing.T) {
	for _, provider := range Providers() {
		s := serve(t, answer(200, okBodies[provider], "Connection", "close"))
		used, fresh := s.open(t, provider, Options{}), s.open(t, provider, Options{})
		mustReply(t, used, hello)
		s.Close()
		if f := mustFail(t, fresh, wire.Unreachable); !strings.Contains(f.Message, s.URL) || len(s.waits) != maxUnreachable-1 {
			t.Errorf("%s: %v after waits of %v", provider, f, s.waits)
		}
		_ = mustFail(t, used, wire.Transient)
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// offline opens a client with no socket under it, so that a test's clock can run.
func offline(t *testing.T, pool *Pool, provider string, send transportFunc) *Client {
	pool.transport = send
	c, err := pool.Open(provider, "m")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func anyKey(name string) string {
	if strings.HasSuffix(name, "_KEY") {
		return testKey
	}
	return "http://127.0.0.1:1"
}

// stall sends a whole reply, and then neither ends the body nor hangs up.
func stall(provider string) transportFunc {
	return func(r *http.Request) (*http.Response, error) {
		rest, w := io.Pipe()
		context.AfterFunc(r.Context(), func() { w.CloseWithError(r.Context().Err()) })
		return &http.Response{StatusCode: 200, Body: io.NopCloser(io.MultiReader(strings.NewReader(okBodies[provider]), rest))}, nil
	}
}

func TestDeadlines(t *testing.T) {
	for _, provider := range Providers() {
		synctest.Test(t, func(t *testing.T) {
			c := offline(t, NewPool(Options{Getenv: anyKey, Timeout: time.Minute}), provider, stall(provider))
			start := time.Now()
			f := mustFail(t, c, wire.Transient)
			if took := time.Since(start).Truncate(time.Second); took != maxTimeouts*time.Minute || !strings.Contains(f.Message, "timeout of 1m") {
				t.Errorf("%s: after %v: %v", provider, took, f)
			}
			// The caller's deadline passes first in an attempt, then in the wait after it.
			for _, patience := range []time.Duration{time.Second, time.Minute + time.Millisecond} {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				if _, err := c.Complete(ctx, hello); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("%s: got %v, want the context's error", provider, err)
				}
				cancel()
			}
		})
	}
}

func TestRateLimitCountsEveryAttemptOfEveryClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(Options{Getenv: anyKey, RateLimits: map[string]float64{"openai": 6}})
		start := time.Now()
		var sent []time.Duration
		failFirst := func(*http.Request) (*http.Response, error) {
			sent = append(sent, time.Since(start).Round(time.Second))
			if len(sent) == 1 {
				return nil, io.ErrUnexpectedEOF
			}
			return &http.Response{StatusCode: 200, Body: io.NopCloser(strings.NewReader(okBodies["openai"]))}, nil
		}
		for _, provider := range []string{"openai", "openai", "deepseek"} {
			mustReply(t, offline(t, pool, provider, failFirst), hello)
		}
		if len(sent) != 4 || sent[1] != 10*time.Second || sent[2] != 20*time.Second || sent[3] != sent[2] {
			t.Errorf("sent at %v", sent)
		}
	})
}
