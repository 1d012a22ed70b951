package experiment

import (
	"context"
	"math"
	"time"

	"golang.org/x/time/rate"
)

// A pace holds rate limits across workers, none of which knows of another. Each
// run under way has a whole number of each minute's calls, so that no minute
// has too many, and runs start one by one, so that they don't call together.
type pace struct {
	runs   int                // under way at once
	shares map[string]float64 // one run's calls a minute, by provider
	starts map[string]*rate.Limiter
}

func newPace(perMinute map[string]float64, concurrency int) pace {
	p := pace{runs: concurrency, shares: map[string]float64{}, starts: map[string]*rate.Limiter{}}
	for _, limit := range perMinute {
		p.runs = int(min(float64(p.runs), max(1, limit)))
	}
	for provider, limit := range perMinute {
		p.shares[provider] = max(min(limit, 1), math.Floor(limit/float64(p.runs)))
		p.starts[provider] = rate.NewLimiter(rate.Limit(limit/60), 1)
	}
	return p
}

// keep calls run, whose calls to these providers are spaced by their shares, in its turn.
func (p pace) keep(ctx context.Context, providers []string, run func()) {
	var turn, rest time.Duration
	for _, provider := range providers {
		turn = max(turn, p.starts[provider].Reserve().Delay())
		rest = max(rest, time.Duration(float64(time.Minute)/p.shares[provider]))
	}
	pause(ctx, turn)
	run()
	pause(ctx, rest) // or the next run's first call would follow too soon
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// rateLimits are those of the providers that the plan calls.
func (p *Plan) rateLimits() map[string]float64 {
	limits := map[string]float64{}
	for _, c := range p.cells {
		for _, m := range c.uses() {
			if perMinute := p.config.RateLimit[m.provider]; perMinute > 0 {
				limits[m.provider] = perMinute
			}
		}
	}
	return limits
}
