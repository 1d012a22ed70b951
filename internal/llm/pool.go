package llm

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"killchain/internal/outbound"
	"killchain/internal/wire"
)

// DefaultTimeout is the deadline of one attempt, unless Options sets another.
const DefaultTimeout = 5 * time.Minute

// An Endpoint is a server that the user has named.
type Endpoint struct {
	API     string // one of APIs; "" means "openai"
	BaseURL string
	KeyEnv  string // the variable that holds its key; "" sends none
}

// Options configure a Pool. The zero value is ready to use.
type Options struct {
	Endpoints  map[string]Endpoint
	RateLimits map[string]float64  // requests a minute, by provider or endpoint name
	Timeout    time.Duration       // of one attempt; 0 means DefaultTimeout
	MaxTokens  int                 // the output cap; 0 means the provider's default
	Getenv     func(string) string // nil means os.Getenv
}

// A Pool opens clients that share connections, rate limits and throttles. It is
// safe for concurrent use.
type Pool struct {
	opts      Options
	transport http.RoundTripper
	limiters  map[string]*rate.Limiter
	throttles sync.Map // of *throttle, by provider or endpoint name
	sleep     func(context.Context, time.Duration) error
}

// NewPool returns a Pool. It checks nothing: Open reports what a model lacks.
func NewPool(opts Options) *Pool {
	if opts.Getenv == nil {
		opts.Getenv = os.Getenv
	}
	p := &Pool{opts: opts, transport: outbound.Transport, limiters: map[string]*rate.Limiter{}, sleep: sleep}
	for name, perMinute := range opts.RateLimits {
		if perMinute > 0 {
			// No burst: providers enforce a minute's limit over shorter spans.
			p.limiters[name] = rate.NewLimiter(rate.Limit(perMinute/60), 1)
		}
	}
	return p
}

// Open returns a client for the model name at a provider or named endpoint.
// It sends nothing. Its error is one line that says what to set.
func (p *Pool) Open(provider, name string) (*Client, error) {
	prov, t, err := p.opts.resolve(provider)
	if err != nil {
		return nil, err
	}
	if name == "" {
		return nil, fmt.Errorf("no model named: write %s:NAME", provider)
	}
	shared, _ := p.throttles.LoadOrStore(provider, newThrottle())
	c := &Client{
		provider: prov,
		target:   t,
		model:    name,
		secrets:  secretsOf(t),
		http:     &http.Client{Transport: &tap{target: t, next: p.transport}},
		timeout:  cmp.Or(max(p.opts.Timeout, 0), DefaultTimeout),
		limiter:  p.limiters[provider],
		throttle: shared.(*throttle),
		sleep:    p.sleep,
	}
	c.settings.Store(&wire.Settings{
		Model:            name,
		Params:           wire.Params{Temperature: new(0.0), MaxTokens: cmp.Or(max(p.opts.MaxTokens, 0), prov.maxTokens)},
		CompletionTokens: prov.completionTokens && t.vendor,
	})
	if c.send, err = prov.connect(t, name, c.http); err != nil {
		return nil, fmt.Errorf("%s: %s", provider, c.secrets.RedactMessage(err.Error()))
	}
	return c, nil
}
