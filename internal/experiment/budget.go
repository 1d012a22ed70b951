package experiment

import (
	"errors"
	"fmt"
	"sync"

	"killchain/internal/record"
	"killchain/internal/wire"
)

var errOverBudget = errors.New("the cost limit was reached")

// A budget keeps spending under a limit. A call's cost is known only
// afterwards, so it sets aside the most that a like call or run has cost.
// A nil budget allows everything.
type budget struct {
	mu       sync.Mutex
	runEnded *sync.Cond
	limit    float64
	spent    float64

	runs              int
	forRuns, forCalls float64 // set aside for those under way
	dearestCall       map[*model]float64
	worstOverrun      map[string]float64 // a run's cost over its estimate, by its models
}

func newBudget(limit *float64, spent float64) *budget {
	if limit == nil {
		return nil
	}
	b := &budget{limit: *limit, spent: spent, dearestCall: map[*model]float64{}, worstOverrun: map[string]float64{}}
	b.runEnded = sync.NewCond(&b.mu)
	return b
}

// admit waits until the whole of j is likely to fit, so that money isn't
// spent on half a run. The first run of each pairing of models goes alone,
// since nothing is known yet of how much they write.
func (b *budget) admit(j job) (ended func([]record.Spend), err error) {
	var estimate record.Totals
	if b != nil {
		estimate.Add(j.estimate()...)
	}
	if estimate.KnownCost == 0 {
		return func([]record.Spend) {}, nil
	}
	models := fmt.Sprint(j.cell.models[0].ref, " ", j.cell.models[len(j.cell.models)-1].ref)
	b.mu.Lock()
	defer b.mu.Unlock()
	var expected float64
	for {
		overrun, seen := b.worstOverrun[models]
		expected = estimate.KnownCost * max(1, overrun)
		if b.spent+b.forRuns+expected <= b.limit && (seen || b.runs == 0) {
			break
		}
		if b.runs == 0 {
			return nil, errOverBudget
		}
		b.runEnded.Wait()
	}
	b.runs, b.forRuns = b.runs+1, b.forRuns+expected
	return func(spends []record.Spend) {
		var actual record.Totals
		actual.Add(spends...)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.runs, b.forRuns = b.runs-1, b.forRuns-expected
		if actual.Calls > 0 {
			b.worstOverrun[models] = max(b.worstOverrun[models], actual.KnownCost/estimate.KnownCost)
		}
		b.runEnded.Broadcast()
	}, nil
}

// call allows one model call, which settle must then be told the usage of.
func (b *budget) call(m *model, likely wire.Usage) (settle func(wire.Usage), err error) {
	if b == nil {
		return func(wire.Usage) {}, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	expected := max(*m.price.of(likely), b.dearestCall[m])
	if expected > 0 && b.spent+b.forCalls+expected > b.limit {
		return nil, errOverBudget
	}
	b.forCalls += expected
	return func(usage wire.Usage) {
		cost := *m.price.of(usage)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.forCalls, b.spent, b.dearestCall[m] = b.forCalls-expected, b.spent+cost, max(b.dearestCall[m], cost)
	}, nil
}
