package experiment

import (
	"fmt"
	"math"

	"killchain/internal/wire"
)

// A Price is in US dollars a million tokens.
type Price struct {
	Input  *float64 `json:"input"`
	Output *float64 `json:"output"`
	Cached *float64 `json:"cached,omitempty" jsonschema:"For input read from a cache. Default: the input price."`
}

// PriceHint says how to give a model's price.
func PriceHint(model string) string {
	return fmt.Sprintf("give it in US dollars a million tokens, as --price %s=INPUT/OUTPUT (0/0 if it is free)", model)
}

func (p Price) valid() bool {
	for _, dollars := range []*float64{p.Input, p.Output, p.Cached} {
		if dollars != nil && (!(*dollars >= 0) || math.IsInf(*dollars, 0)) {
			return false
		}
	}
	return true
}

// of is the cost of usage, or nil where the price is unknown.
func (p *Price) of(usage wire.Usage) *float64 {
	if p == nil {
		return nil
	}
	fresh, cached := float64(max(0, usage.Input-usage.Cached)), float64(usage.Cached)
	return new((fresh**p.Input + cached*valueOr(p.Cached, *p.Input) + float64(usage.Output)**p.Output) / 1e6)
}
