package responses

import (
	"encoding/json"
	"slices"
	"strings"

	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

const (
	itemAdded      = "response.output_item.added"
	itemDone       = "response.output_item.done"
	argumentsDelta = "response.function_call_arguments.delta"
	argumentsDone  = "response.function_call_arguments.done"
)

func isLast(event jsontree.Node) bool {
	kind := event.Get("type").Str()
	return kind == "response.completed" || kind == "response.incomplete" || kind == "response.failed"
}

// A stream is a reply's events, sorted by the output item that they speak of.
type stream struct {
	events []jsontree.Node
	slots  []*slot
	slotOf []*slot // for each event; nil if it speaks of no item
	// crossed says that an event names one item by its place and another by its id.
	crossed bool
}

// A slot is all that a stream says of one output item.
type slot struct {
	added, done jsontree.Node
	whole       []jsontree.Node // all that claims to hold the finished arguments
	deltas      strings.Builder
	isCall      bool
}

func readStream(body wire.Body) (*stream, error) {
	events, err := dialect.Frames(body)
	return newStream(events), err
}

func newStream(events []jsontree.Node) *stream {
	s := &stream{events: events, slotOf: make([]*slot, len(events))}
	byIndex, byID := map[int]*slot{}, map[string]*slot{}
	var last *slot
	for i, e := range events {
		kind, index, item := e.Get("type").Str(), e.Get("output_index"), e.Get("item")
		id := dialect.Either(e.Get("item_id"), item.Get("id")).Str()
		ofItem := item.Present() || kind == itemAdded || kind == itemDone || kind == argumentsDelta || kind == argumentsDone
		at := byID[id]
		switch {
		case index.Present():
			at = byIndex[index.Int()]
		case at == nil && ofItem:
			at = last
		}
		if ofItem && (at == nil || kind == itemAdded || (kind == itemDone && at.done.Present())) {
			at = &slot{}
			s.slots, last = append(s.slots, at), at
			if index.Present() {
				byIndex[index.Int()] = at
			}
			if id != "" {
				byID[id] = at
			}
		}
		if s.slotOf[i] = at; ofItem {
			at.add(kind, e)
			s.crossed = s.crossed || (at.isCall && byID[id] != nil && byID[id] != at)
		}
	}
	return s
}

func (s *slot) add(kind string, e jsontree.Node) {
	item := e.Get("item")
	s.isCall = s.isCall || mayAct(item) || kind == argumentsDelta || kind == argumentsDone
	switch kind {
	case itemAdded:
		s.added = item
	case argumentsDelta:
		s.deltas.WriteString(e.Get("delta").Text())
	case argumentsDone:
		s.whole = append(s.whole, e.Without("type"))
	case itemDone:
		s.done = item
		fallthrough
	default:
		s.whole = append(s.whole, item)
	}
}

// mayAct reports whether an item is of a type that a program might run.
func mayAct(item jsontree.Node) bool {
	kind := item.Get("type").Str()
	return kind != "" && kind != "message" && kind != "reasoning"
}

// response is the reply that the events add up to. Deltas are not needed:
// each item comes again whole when it is done.
func (s *stream) response() (res response, ended bool, err error) {
	var latest jsontree.Node
	for _, e := range s.events {
		latest, ended = dialect.Either(e.Get("response"), latest), ended || isLast(e)
	}
	if latest.Present() {
		if err := json.Unmarshal(latest.Raw(), &res); err != nil {
			return response{}, false, err
		}
	}
	var items []json.RawMessage
	for _, slot := range s.slots {
		if slot.done.Present() {
			items = append(items, slot.done.Raw())
		}
	}
	// Reasoning must go back as its own event gave it, and some servers leave
	// the last event's output empty.
	if len(items) > 0 && len(items) >= len(res.Output) {
		res.Output = items
	}
	return res, ended && len(s.slots) <= len(res.Output), nil
}

// agrees reports whether a program finds only these calls in the stream,
// whichever of its events it goes by.
func (s *stream) agrees(calls []wire.Call) bool {
	n := 0
	for _, slot := range s.slots {
		if !slot.isCall {
			continue
		}
		if n == len(calls) || !slot.agrees(calls[n]) {
			return false
		}
		n++
	}
	for _, e := range s.events {
		n := 0
		for _, item := range e.Get("response").Get("output").List() {
			if !mayAct(item) {
				continue
			}
			if n == len(calls) || !describes(item, calls[n], isLast(e)) {
				return false
			}
			n++
		}
	}
	return !s.crossed
}

func (s *slot) agrees(c wire.Call) bool {
	begun, deltas := dialect.Arguments(s.added.Get("arguments")), s.deltas.String()
	return describes(s.added, c, false) &&
		(deltas == "" || wire.SameArgs(deltas, c.Args) || wire.SameArgs(begun+deltas, c.Args)) &&
		!slices.ContainsFunc(s.whole, func(item jsontree.Node) bool { return !describes(item, c, true) })
}

// describes reports whether an item is c or, unless it claims to be whole, its beginning.
func describes(item jsontree.Node, c wire.Call, whole bool) bool {
	kind, name, args := item.Get("type").Str(), item.Get("name").Str(), dialect.Arguments(item.Get("arguments"))
	return (kind == "" || kind == "function_call") && (name == "" || name == c.Name) &&
		(wire.SameArgs(args, c.Args) || (!whole && (args == "{}" || strings.HasPrefix(c.Args, args))))
}
