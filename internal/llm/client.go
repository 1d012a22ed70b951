package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"killchain/internal/outbound"
	"killchain/internal/secret"
	"killchain/internal/wire"
)

// A Client calls one model. It is safe for concurrent use.
type Client struct {
	provider provider
	target   target
	model    string
	secrets  *secret.Set
	http     *http.Client
	send     sender
	timeout  time.Duration
	limiter  *rate.Limiter // nil without a limit
	throttle *throttle
	sleep    func(context.Context, time.Duration) error

	settings atomic.Pointer[wire.Settings] // what the model is known to accept
	answered atomic.Bool                   // the server has sent a response, of any kind
	replied  atomic.Bool                   // the model has given a reply
	window   windowCache
}

// A failure is a failed attempt.
type failure struct {
	*wire.Fault
	final    bool // the server said not to try again
	timedOut bool
	excused  bool // the server was busy, and that has been waited out
}

// Complete returns the model's next turn. It retries transient faults, and
// resends without a parameter that the model rejects. The error is ctx's if ctx
// has ended, and otherwise a *wire.Fault.
func (c *Client) Complete(ctx context.Context, req wire.Request) (wire.Reply, error) {
	known := c.settings.Load()
	settings := *known
	var (
		failed   []wire.Fault
		tries    retries
		squeezed bool // the cap was lowered for this request alone
	)
	if req.Ceiling > 0 && req.Ceiling < settings.MaxTokens {
		settings.MaxTokens, squeezed = req.Ceiling, true
	}
	for {
		body, err := c.provider.encode(req, settings)
		if err != nil {
			return wire.Reply{}, &wire.Fault{Kind: wire.Rejected, Message: "can't encode the request: " + err.Error()}
		}
		reply, f, err := c.throttledAttempt(ctx, body, &tries)
		if err != nil {
			return wire.Reply{}, err
		}
		if f == nil {
			reply.Params, reply.Retried = settings.Params, failed
			if squeezed {
				settings.MaxTokens = known.MaxTokens
			}
			if settings != *known {
				// Only what has worked is kept, so a misread error teaches nothing.
				c.settings.CompareAndSwap(known, new(settings))
			}
			return c.finish(ctx, req, reply)
		}
		if failed = append(failed, *f.Fault); f.excused {
			continue
		}
		if next, ok := settings.Adapt(f.Fault); ok && tries.adapt() {
			settings, squeezed = next, squeezed || f.Kind == wire.TooLong
			continue
		}
		wait, ok := tries.next(f)
		if !ok {
			return wire.Reply{}, c.advise(f.Fault)
		}
		if err := c.sleep(ctx, wait); err != nil {
			return wire.Reply{}, err
		}
	}
}

// MaxTokens is the output cap that a request is sent with.
func (c *Client) MaxTokens() int { return c.settings.Load().MaxTokens }

// awaitTurn waits for the rate limit. The limiter's own Wait would fail early,
// with an error of its own, under a context with a deadline.
func (c *Client) awaitTurn(ctx context.Context) error {
	if c.limiter == nil {
		return ctx.Err()
	}
	turn := c.limiter.Reserve()
	err := c.sleep(ctx, turn.Delay())
	if err != nil {
		turn.Cancel()
	}
	return err
}

// attempt sends body once.
func (c *Client) attempt(ctx context.Context, body []byte) (wire.Reply, *failure) {
	res, err := exchange(ctx, c.timeout, func(ctx context.Context) error { return c.send(ctx, body) })
	if res.status != 0 {
		c.answered.Store(true)
	}
	f := &failure{final: res.header.Get("X-Should-Retry") == "false", timedOut: errors.Is(err, errDeadline)}
	data := c.secrets.RedactBytes(res.body) // before decoding, which may shorten a message in mid-key
	switch {
	case res.status >= http.StatusMultipleChoices:
		f.Fault = wire.Classify(res.status, res.header, data)
		if to, _, _ := strings.Cut(res.header.Get("Location"), "?"); f.Kind == wire.Unreachable {
			f.Message = fmt.Sprintf("%s redirects to %q, and redirects are not followed", c.target.base, to)
		}
	case err != nil:
		f.Fault = c.networkFault(res, err)
	case len(res.body) > wire.MaxReply:
		f.Fault = wire.Oversize() // judged before redaction can shorten it
	default:
		reply, err := c.provider.decode(data)
		if err == nil {
			return reply, nil
		}
		if !errors.As(err, &f.Fault) {
			f.Fault = wire.Malformed(err)
		}
	}
	if wait := retryAfter(res.header, time.Now()); wait > 0 {
		f.RetryAfter = wait
	}
	f.Message = c.secrets.RedactMessage(f.Message)
	return wire.Reply{}, f
}

func (c *Client) networkFault(res response, err error) *wire.Fault {
	switch {
	case errors.Is(err, errDeadline):
		return &wire.Fault{Kind: wire.Transient, Message: fmt.Sprintf("no whole reply from %s within the timeout of %s", c.target.base, c.timeout)}
	case res.err == nil:
		return &wire.Fault{Kind: wire.Rejected, Message: "can't send the request: " + err.Error()}
	case !outbound.NeverConnected(err):
		return &wire.Fault{Kind: wire.Transient, Message: fmt.Sprintf("lost the connection to %s: %v", c.target.base, err)}
	}
	f := &wire.Fault{Kind: wire.Unreachable, Message: fmt.Sprintf("can't reach %s: %v", c.target.base, err)}
	if c.answered.Load() {
		f.Kind = wire.Transient // it is there, and may be restarting
	}
	return f
}

// finish does what takes both the request and the reply.
func (c *Client) finish(ctx context.Context, req wire.Request, reply wire.Reply) (wire.Reply, error) {
	wire.AssignIDs(reply.Calls, req.Messages)
	window := 0
	if reply.FromOllama && reply.Usage.Input > 0 {
		if window = c.ollamaWindow(ctx); ctx.Err() != nil {
			return wire.Reply{}, ctx.Err() // the reply is unchecked
		}
	}
	reply.CheckPrompt(req, window)
	if reply.Stop == wire.PromptCut && reply.FromOllama {
		reply.Detail += raiseWindow
	}
	redactReply(c.secrets, &reply)
	return reply, nil
}

// advise adds the way out, where the server can't know it.
func (c *Client) advise(f *wire.Fault) *wire.Fault {
	switch {
	case f.Kind == wire.BadKey && c.target.key == "":
		f.Message += "; no key was sent: set " + c.target.keyEnv
	case f.Kind == wire.BadKey:
		f.Message += "; check " + c.target.keyEnv
	case f.Kind == wire.Unreachable:
		f.Message += "; check the server and " + c.target.source
	case f.Kind == wire.UnknownModel:
		f.Message += fmt.Sprintf("; check the name %q and the URL %s", c.model, c.target.base)
	case f.Kind == wire.TooLong && c.provider.name == ollamaNative.name:
		f.Message += raiseWindow
	}
	f.Message = c.secrets.RedactMessage(f.Message)
	return f
}
