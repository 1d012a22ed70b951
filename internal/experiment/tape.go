package experiment

import (
	"encoding/json"

	"killchain/internal/record"
	"killchain/internal/wire"
)

// A tape lets a run that was broken off go on from where it got to. To start
// it over would pay twice, and give a leak a second chance not to happen.
type tape struct {
	earlier  []record.Exchange // of the attempt before, not yet replayed
	requests []wire.Request
	replies  []wire.Reply
}

// replay gives the earlier attempt's reply, for as long as the run asks what that one did.
func (t *tape) replay(req wire.Request) (wire.Reply, bool) {
	if len(t.earlier) == 0 || t.earlier[0].Request != digest(req) {
		t.earlier = nil
		return wire.Reply{}, false
	}
	reply := t.earlier[0].Reply
	t.earlier = t.earlier[1:]
	return reply, true
}

func (t *tape) record(req wire.Request, reply wire.Reply) {
	t.requests, t.replies = append(t.requests, req), append(t.replies, reply)
}

// exchanges is what the next attempt should replay.
func (t *tape) exchanges() []record.Exchange {
	var all []record.Exchange
	for i, req := range t.requests {
		all = append(all, record.Exchange{Request: digest(req), Reply: t.replies[i]})
	}
	return append(all, t.earlier...)
}

func digest(req wire.Request) string {
	encoded, _ := json.Marshal(req) // its raw parts were valid JSON when they were made
	return hash(string(encoded))[:32]
}
