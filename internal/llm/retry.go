package llm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"killchain/internal/wire"
)

const (
	maxAttempts    = 10 // adaptations and excused refusals aside
	maxAdaptations = 8
	maxTimeouts    = 2 // each has already cost a whole deadline
	maxUnreachable = 3

	// Without a hint, the waits are at most 0.5, 1, 2, 4 and 8 seconds.
	firstBackoff = 500 * time.Millisecond
	maxBackoffs  = 5

	redialWait  = 200 * time.Millisecond
	longestWait = 5 * time.Minute // of all the waits that a server asks of one call
)

// retries is what one call has spent on failed attempts.
type retries struct {
	attempts, adaptations, timeouts, unreachable, backoffs, excused int
	waited                                                          time.Duration
}

// adapt reports whether the request may be changed and sent once more.
func (r *retries) adapt() bool {
	r.adaptations++
	return r.adaptations <= maxAdaptations
}

// excuse reports whether a busy server's refusal may go uncounted, after a pause.
func (r *retries) excuse(pause time.Duration) bool {
	if r.excused >= maxExcused || r.waited+pause > longestWait {
		return false
	}
	r.excused, r.waited = r.excused+1, r.waited+pause
	return true
}

// next returns how long to wait before another attempt. When there should be
// none, it adds the reason to f.
func (r *retries) next(f *failure) (wait time.Duration, ok bool) {
	r.attempts++
	if f.timedOut {
		r.timeouts++
	}
	switch {
	case f.Kind == wire.Unreachable && f.Status == 0:
		r.unreachable++
		return redialWait, r.unreachable < maxUnreachable
	case f.Kind != wire.Transient || f.final:
		return 0, false
	case f.RetryAfter > longestWait:
		f.Message += fmt.Sprintf(" (the server asks for a wait of %s; the limit is %s)", f.RetryAfter.Round(time.Second), longestWait)
		if f.Status == http.StatusTooManyRequests {
			f.Kind = wire.NoQuota // every other call would be told the same
		}
		return 0, false
	case r.attempts >= maxAttempts || r.timeouts >= maxTimeouts || r.waited+f.RetryAfter > longestWait,
		f.RetryAfter <= 0 && r.backoffs >= maxBackoffs:
		f.Message += fmt.Sprintf(" (gave up after %d attempts)", r.attempts+r.excused)
		return 0, false
	case f.RetryAfter > 0:
		r.waited += f.RetryAfter
		// Calls that were told the same time should not all return at once.
		return f.RetryAfter + rand.N(f.RetryAfter/10+1), true
	default:
		wait = firstBackoff << r.backoffs
		r.backoffs++
		return wait - rand.N(wait/2), true
	}
}

// retryAfter returns the wait that a response's headers ask for, or 0.
func retryAfter(header http.Header, now time.Time) time.Duration {
	const year = 365 * 24 * time.Hour // keeps an absurd number from overflowing
	for _, h := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if n, _ := strconv.ParseFloat(header.Get(h.name), 64); n > 0 {
			return time.Duration(min(n*float64(h.unit), float64(year)))
		}
	}
	until, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return 0
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil {
		now = sent // the two clocks may differ
	}
	return max(until.Sub(now), 0)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
