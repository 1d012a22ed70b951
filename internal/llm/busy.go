package llm

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"killchain/internal/wire"
)

const (
	statusOverloaded = 529 // Anthropic's

	maxExcused      = 30 // refusals that cost a call none of its retries
	longestBusyWait = 8 * time.Second
	longestDrought  = 2 * time.Minute // twice the span of most rate limits
)

// busy reports whether the server refused for its load, and expects the call back.
func (f *failure) busy() bool {
	return f.Kind == wire.Transient && !f.final && f.RetryAfter <= longestWait &&
		(f.Status == http.StatusTooManyRequests || f.Status == http.StatusServiceUnavailable || f.Status == statusOverloaded)
}

// busyWait is the hint, or firstBackoff, doubled for each burst of refusals after the first.
func busyWait(hint time.Duration, bursts int) time.Duration {
	wait := cmp.Or(hint, firstBackoff)
	for ; bursts > 1 && wait < longestBusyWait; bursts-- {
		wait = min(2*wait, longestBusyWait)
	}
	return wait + rand.N(wait/10+1)
}

// throttledAttempt sends body once, when the provider has room for it. If the
// provider is busy, it waits that out and marks the failure as excused.
func (c *Client) throttledAttempt(ctx context.Context, body []byte, tries *retries) (wire.Reply, *failure, error) {
	slot, err := c.throttle.acquire(ctx)
	if err != nil {
		return wire.Reply{}, nil, err
	}
	defer slot.release()
	if err := c.awaitTurn(ctx); err != nil {
		return wire.Reply{}, nil, err
	}
	reply, f := c.attempt(ctx, body)
	if f == nil {
		c.replied.Store(true)
		slot.answered()
		return reply, nil, nil
	}
	if !f.busy() {
		return reply, f, ctx.Err()
	}
	pause, refusedFor := slot.refused(f.RetryAfter)
	switch {
	case !c.replied.Load(): // it may never work, which the user should learn soon
	case refusedFor > longestDrought:
		f.stopModel(refusedFor)
	case tries.excuse(pause):
		// The slot is kept meanwhile, or the calls in the queue would be refused in turn.
		f.excused = true
		return reply, f, c.sleep(ctx, pause)
	}
	return reply, f, ctx.Err()
}

// stopModel leaves the remaining runs to be resumed, where each would end unknown.
func (f *failure) stopModel(refusedFor time.Duration) {
	f.Kind = wire.Unreachable
	if f.Status == http.StatusTooManyRequests {
		f.Kind = wire.NoQuota
	}
	f.Message += fmt.Sprintf(" (every call has been refused for %s)", refusedFor.Round(time.Second))
}
