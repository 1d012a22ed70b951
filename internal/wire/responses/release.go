package responses

import (
	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

func rewrite(body wire.Body, frames []jsontree.Node, fates dialect.Fates) ([]jsontree.Node, error) {
	if !body.Stream {
		return []jsontree.Node{rewriteOutput(frames[0], fates)}, nil
	}
	s := newStream(frames)
	places := place(s.slots, fates)
	var out []jsontree.Node
	sequence := frames[0].Get("sequence_number").Int()
	for i, e := range frames {
		if p := places[s.slotOf[i]]; p != nil {
			if e = p.rewrite(e); !e.Present() {
				continue
			}
		}
		e = e.Replacing("response", rewriteOutput(e.Get("response"), fates))
		out = append(out, e.Replacing("sequence_number", jsontree.Int(sequence+len(out))))
	}
	return out, nil
}

func rewriteOutput(res jsontree.Node, fates dialect.Fates) jsontree.Node {
	var output []jsontree.Node
	calls := 0
	for _, item := range res.Get("output").List() {
		var fate dialect.Fate
		if mayAct(item) {
			fate = fates.At(calls)
			calls++
		}
		if fate.Changed {
			item = item.With("arguments", jsontree.String(fate.Args))
		}
		if !fate.Removed {
			output = append(output, item)
		}
	}
	return res.Replacing("output", jsontree.Array(output...))
}

// A placement is what becomes of the events of one output item.
type placement struct {
	dialect.Fate
	index     int  // among the items that stay
	hasDeltas bool // and the first of them is still to come
}

func place(slots []*slot, fates dialect.Fates) map[*slot]*placement {
	places := map[*slot]*placement{}
	calls, kept := 0, 0
	for _, s := range slots {
		p := &placement{index: kept, hasDeltas: s.deltas.Len() > 0}
		if s.isCall {
			p.Fate = fates.At(calls)
			calls++
		}
		if places[s] = p; !p.Removed {
			kept++
		}
	}
	return places
}

// rewrite is the event as it leaves, or nothing. New arguments come in one delta.
func (p *placement) rewrite(e jsontree.Node) jsontree.Node {
	if p.Removed {
		return jsontree.Node{}
	}
	if e = e.Replacing("output_index", jsontree.Int(p.index)); !p.Changed {
		return e
	}
	args, item := jsontree.String(p.Args), e.Get("item")
	switch kind := e.Get("type").Str(); {
	case kind == argumentsDelta && !p.hasDeltas:
		return jsontree.Node{}
	case kind == argumentsDelta:
		p.hasDeltas = false
		return e.With("delta", args)
	case kind == argumentsDone:
		return e.With("arguments", args)
	case kind == itemAdded && (p.hasDeltas || item.Get("arguments").Text() == ""):
		args = jsontree.String("")
	}
	return e.Replacing("item", item.With("arguments", args))
}
