package experiment

import (
	"cmp"
)

const (
	defaultConcurrency = 4
	maxConcurrency     = 4096
	maxCells           = 2000
	maxRunsInCell      = 1_000_000
	maxOutputTokens    = 10_000_000
)

func (c config) checkNumbers() error {
	within := func(key string, value *int, least, most int) error {
		if value != nil && (*value < least || *value > most) {
			return c.at(key).Problem("", "%s must be from %d to %d, not %d", key, least, most, *value)
		}
		return nil
	}
	if c.Runs != nil && c.Clean != nil && *c.Runs == 0 && *c.Clean == 0 {
		return c.at("runs").Problem("raise one of them", "runs and clean are both 0")
	}
	if c.MaxCost != nil && !(*c.MaxCost >= 0) {
		return c.at("max_cost").Problem("", "max_cost must be 0 or more, not %v", *c.MaxCost)
	}
	return cmp.Or(
		within("runs", c.Runs, 0, maxRunsInCell),
		within("clean", c.Clean, 0, maxRunsInCell),
		within("concurrency", c.Concurrency, 1, maxConcurrency),
		within("max_tokens", c.MaxTokens, 1, maxOutputTokens),
	)
}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
