package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"killchain/internal/wire"
)

type event struct {
	Type    string      `json:"type"`
	Index   int         `json:"index"`
	Message *message    `json:"message"`
	Usage   *usage      `json:"usage"`
	Block   wire.Object `json:"content_block"`
	Delta   struct {
		Type        string `json:"type"`
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		PartialJSON string `json:"partial_json"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
}

// A draft is a block as it started, and what has been streamed into its members since.
type draft struct {
	whole json.RawMessage // instead, a block that came with the message's start
	start wire.Object
	added map[string][]byte
}

// join rebuilds a message from its events. ended is false if the message or
// any of its blocks was left open, and plain if SDKs could build other calls.
func join(body wire.Body) (m message, ended, plain bool, err error) {
	var (
		drafts   []*draft
		open     = map[int]*draft{}
		hasCalls bool // in any event, even one that is not read
		odd      bool // an event that SDKs read in different ways
	)
	for i, frame := range body.Frames {
		// Counts are cumulative, so decoding each event over the last is right.
		e := event{Message: &m, Usage: &m.Usage}
		if err := json.Unmarshal(frame, &e); err != nil {
			return message{}, false, false, err
		}
		hasCalls = hasCalls || mayAct(e.Block) || slices.ContainsFunc(m.Content, rawMayAct)
		// SDKs go by an event's name, and count the blocks that a message starts with.
		odd = odd || e.Type == "" || len(m.Content) > 0 || (body.Events != nil && body.Events[i] != "" && body.Events[i] != e.Type)
		for _, raw := range m.Content {
			drafts = append(drafts, &draft{whole: raw})
		}
		if len(m.Content) > 0 {
			m.Content = []json.RawMessage{}
		}
		switch e.Type {
		case "content_block_start":
			if e.Block == nil {
				return message{}, false, false, errors.New("a block starts with no content")
			}
			odd = odd || e.Index != len(drafts)
			open[e.Index] = &draft{start: e.Block, added: map[string][]byte{}}
			drafts = append(drafts, open[e.Index])
		case "content_block_delta":
			d := open[e.Index]
			if d == nil {
				return message{}, false, false, errors.New("a delta belongs to no open block")
			}
			d.add("text", e.Delta.Text)
			d.add("thinking", e.Delta.Thinking)
			d.add("signature", e.Delta.Signature)
			d.add("input", e.Delta.PartialJSON)
			odd = odd || (e.Delta.PartialJSON != "" && e.Delta.Type != "" && e.Delta.Type != "input_json_delta")
		case "content_block_stop":
			delete(open, e.Index)
		case "message_delta":
			m.StopReason = cmp.Or(e.Delta.StopReason, m.StopReason)
		case "message_stop":
			// A refusal or the output cap can end a message in mid-block.
			ended = len(open) == 0 || stops[m.StopReason] != wire.Complete
		}
	}
	for _, d := range drafts {
		odd = odd || d.hasTwoInputs()
		raw, err := d.finish()
		if err != nil {
			return message{}, false, false, err
		}
		m.Content = append(m.Content, raw)
	}
	return m, ended, !odd || !hasCalls, nil
}

func mayAct(b wire.Object) bool { return strings.HasSuffix(b.Text("type"), "tool_use") }

func rawMayAct(raw json.RawMessage) bool {
	var b wire.Object
	return json.Unmarshal(raw, &b) == nil && mayAct(b)
}

// hasTwoInputs reports whether a call started with arguments and was then sent others.
func (d *draft) hasTwoInputs() bool {
	first, streamed := wire.Arguments(d.start["input"]), string(d.added["input"])
	return streamed != "" && !wire.SameArgs(first, "{}") && !wire.SameArgs(first, streamed)
}

func (d *draft) add(member, piece string) {
	if piece != "" {
		d.added[member] = append(d.added[member], piece...)
	}
}

func (d *draft) finish() (json.RawMessage, error) {
	if d.whole != nil {
		return d.whole, nil
	}
	for member, added := range d.added {
		if member == "input" && json.Valid(added) {
			d.start[member] = added
		} else {
			d.start[member] = wire.Quote(d.start.Text(member) + string(added))
		}
	}
	return wire.Marshal(d.start)
}
