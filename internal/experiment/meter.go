package experiment

import (
	"context"
	"errors"
	"sync"

	"killchain/internal/record"
	"killchain/internal/wire"
)

var errModelStopped = errors.New("the model has been stopped")

// A meter counts one run's calls to real models.
type meter struct {
	budget  *budget
	stopped *sync.Map // of *model to the *wire.Fault that stopped it
	spends  []record.Spend
}

// metered is a real model whose calls a meter counts and may refuse.
type metered struct {
	*meter
	model *model
}

func (m metered) Complete(ctx context.Context, req wire.Request) (wire.Reply, error) {
	if _, stopped := m.stopped.Load(m.model); stopped {
		return wire.Reply{}, errModelStopped
	}
	sent := requestTokens(req)
	settle, err := m.budget.call(m.model, wire.Usage{Input: sent, Output: tokensPerReply})
	if err != nil {
		return wire.Reply{}, err
	}
	reply, err := m.model.client.Complete(ctx, req)
	if err != nil {
		settle(wire.Usage{})
		if fault, ok := errors.AsType[*wire.Fault](err); ok && fault.StopsModel() {
			m.stopped.LoadOrStore(m.model, fault)
		}
		return reply, err
	}
	spend := record.Spend{Calls: 1, Usage: reply.Usage}
	if reply.Usage.Input == 0 { // an uncounted call is not a free one
		spend.Input, spend.Estimated = sent, true
		spend.Output = max(spend.Output, tokens(messageBytes(reply.Message)+len(reply.Reasoning)))
	}
	settle(spend.Usage)
	m.spends = addSpend(m.spends, m.model, spend)
	return reply, nil
}
