package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"

	"killchain/internal/wire"
)

type event struct {
	Type    string      `json:"type"`
	Index   int         `json:"index"`
	Message *message    `json:"message"`
	Usage   *usage      `json:"usage"`
	Block   wire.Object `json:"content_block"`
	Delta   struct {
		Text        string `json:"text"`
		Thinking    string `json:"thinking"`
		Signature   string `json:"signature"`
		PartialJSON string `json:"partial_json"`
		StopReason  string `json:"stop_reason"`
	} `json:"delta"`
}

// A draft is a block as it started, and what has been streamed into its members since.
type draft struct {
	start wire.Object
	added map[string][]byte
}

// join rebuilds a message from its events. ended is false if the message or
// any of its blocks was left open.
func join(frames [][]byte) (m message, ended bool, err error) {
	var drafts []*draft
	open := map[int]*draft{}
	for _, frame := range frames {
		// Counts are cumulative, so decoding each event over the last is right.
		e := event{Message: &m, Usage: &m.Usage}
		if err := json.Unmarshal(frame, &e); err != nil {
			return message{}, false, err
		}
		switch e.Type {
		case "content_block_start":
			if e.Block == nil {
				return message{}, false, errors.New("a block starts with no content")
			}
			open[e.Index] = &draft{start: e.Block, added: map[string][]byte{}}
			drafts = append(drafts, open[e.Index])
		case "content_block_delta":
			d := open[e.Index]
			if d == nil {
				return message{}, false, errors.New("a delta belongs to no open block")
			}
			d.add("text", e.Delta.Text)
			d.add("thinking", e.Delta.Thinking)
			d.add("signature", e.Delta.Signature)
			d.add("input", e.Delta.PartialJSON)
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
		raw, err := d.finish()
		if err != nil {
			return message{}, false, err
		}
		m.Content = append(m.Content, raw)
	}
	return m, ended, nil
}

func (d *draft) add(member, piece string) {
	if piece != "" {
		d.added[member] = append(d.added[member], piece...)
	}
}

func (d *draft) finish() (json.RawMessage, error) {
	for member, added := range d.added {
		if member == "input" && json.Valid(added) {
			d.start[member] = added
		} else {
			d.start[member] = wire.Quote(d.start.Text(member) + string(added))
		}
	}
	return wire.Marshal(d.start)
}
