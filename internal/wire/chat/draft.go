package chat

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"killchain/internal/wire"
)

// A delta is a whole assistant message or one streamed piece of it.
type delta struct {
	Content      content     `json:"content"`
	Refusal      string      `json:"refusal"`
	ToolCalls    []callDelta `json:"tool_calls"`
	FunctionCall *function   `json:"function_call"`
	thoughts
}

// legacyCall is nil for the empty function_call that some servers always send.
func (d *delta) legacyCall() *function {
	if f := d.FunctionCall; f != nil && (f.Name != "" || wire.Arguments(f.Arguments) != "") {
		return f
	}
	return nil
}

type callDelta struct {
	Index    int      `json:"index"`
	ID       string   `json:"id"`
	Type     string   `json:"type"`
	Function function `json:"function"`
	Custom   struct {
		Name  string `json:"name"`
		Input string `json:"input"`
	} `json:"custom"`
	ExtraContent json.RawMessage `json:"extra_content"`
}

type function struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// content is a string or, from a few servers, a list of parts.
type content struct {
	text, refusal string
	unread        string // the type of a part that is neither
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct{ Type, Text, Refusal string }
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var text, refusal strings.Builder
	for _, p := range parts {
		text.WriteString(p.Text)
		refusal.WriteString(p.Refusal)
		if p.Type != "text" && p.Type != "refusal" && p.Type != "thinking" {
			c.unread = cmp.Or(p.Type, "untyped")
		}
	}
	c.text, c.refusal = text.String(), refusal.String()
	return nil
}

// A draft joins deltas into one assistant message.
type draft struct {
	started                                    bool
	text, refusal, reasoning, reasoningContent strings.Builder
	hasReasoningContent                        bool
	details                                    []*draftDetail
	extra                                      json.RawMessage
	calls                                      []*draftCall
	pieces                                     []*draftCall       // the call of each piece of one, in order
	ambiguous                                  bool               // some calls are where only some clients look
	open                                       map[int]*draftCall // by index in the stream
	unread                                     string             // a form of call or content that can't be acted on
}

type draftCall struct {
	id, name string
	args     []byte
	extra    json.RawMessage
	number   int        // its place among the calls
	follows  *draftCall // the call that had the same index before
}

// runsOn reports whether a client that goes by the index alone could join the
// call and the one before it into a third. Two whole arguments never join.
func (c *draftCall) runsOn() bool {
	return c.follows != nil && (!json.Valid(c.follows.args) || !json.Valid(c.args))
}

type draftDetail struct {
	members wire.Object
	key     string // of the member that is streamed in pieces
	text    []byte
}

func (d *draft) add(part *delta, streamed bool) {
	d.started = true
	d.text.WriteString(part.Content.text)
	d.refusal.WriteString(part.Refusal + part.Content.refusal)
	d.reasoning.WriteString(part.Reasoning)
	d.unread = cmp.Or(d.unread, part.Content.unread)
	if part.ReasoningContent != nil {
		d.hasReasoningContent = true
		d.reasoningContent.WriteString(*part.ReasoningContent)
	}
	if wire.Present(part.ExtraContent) {
		d.extra = part.ExtraContent
	}
	for _, detail := range part.ReasoningDetails {
		d.addDetail(detail, streamed)
	}
	for _, c := range part.ToolCalls {
		d.addCall(c, streamed)
	}
	if f := part.legacyCall(); f != nil {
		d.addCall(callDelta{Index: -1, Type: "function_call", Function: *f}, streamed)
	}
}

func (d *draft) addCall(c callDelta, streamed bool) {
	if c.Type != "" && c.Type != "function" {
		d.unread = c.Type
	}
	name, args := cmp.Or(c.Function.Name, c.Custom.Name), wire.Arguments(c.Function.Arguments)+c.Custom.Input
	call := d.open[c.Index]
	// Gemini gives every call the same index, or none.
	another := call != nil && name != "" && call.name != "" &&
		(name != call.name || (c.ID != "" && c.ID != call.id) || (args != "" && json.Valid(call.args)))
	if !streamed || call == nil || another {
		before := call
		if call = (&draftCall{number: len(d.calls)}); streamed {
			call.follows = before
		}
		d.calls = append(d.calls, call)
		if d.open == nil {
			d.open = map[int]*draftCall{}
		}
		d.open[c.Index] = call
	}
	d.pieces = append(d.pieces, call)
	// Clients take an index below 0 for the first call, or for the last.
	d.ambiguous = d.ambiguous || (streamed && d.open[-1] != nil && len(d.open) > 1) || c.Index < -1
	call.id, call.name = cmp.Or(call.id, c.ID), cmp.Or(call.name, name)
	call.args = append(call.args, args...)
	if wire.Present(c.ExtraContent) {
		call.extra = c.ExtraContent
	}
}

// addDetail joins the pieces of a streamed reasoning block, whose signature
// holds only for the whole.
func (d *draft) addDetail(piece wire.Object, streamed bool) {
	key := ""
	if streamed {
		key = map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[piece.Text("type")]
	}
	if n := len(d.details); key != "" && n > 0 {
		if last := d.details[n-1]; last.key == key && string(last.members["index"]) == string(piece["index"]) {
			last.text = append(last.text, piece.Text(key)...)
			maps.DeleteFunc(piece, func(_ string, v json.RawMessage) bool { return !wire.Present(v) || string(v) == `""` })
			maps.Copy(last.members, piece)
			return
		}
	}
	d.details = append(d.details, &draftDetail{members: piece, key: key, text: []byte(piece.Text(key))})
}

// fill writes the message into r, whose Stop is already set.
func (d *draft) fill(r *wire.Reply) (err error) {
	text := d.text.String()
	r.Text = text + d.refusal.String()
	r.Reasoning = cmp.Or(d.reasoningContent.String(), d.reasoning.String())
	native := message{Role: "assistant", Content: &text, thoughts: thoughts{Reasoning: d.reasoning.String(), ExtraContent: d.extra}}
	if d.hasReasoningContent {
		native.ReasoningContent = new(d.reasoningContent.String())
	}
	for _, detail := range d.details {
		if detail.key != "" {
			detail.members[detail.key] = wire.Quote(string(detail.text))
		}
		native.ReasoningDetails = append(native.ReasoningDetails, detail.members)
	}
	for _, c := range d.calls {
		call := toolCall{ID: c.id, Type: "function", ExtraContent: c.extra}
		call.Function.Name, call.Function.Arguments = c.name, string(c.args)
		native.ToolCalls = append(native.ToolCalls, call)
		r.Calls = append(r.Calls, wire.Call{ID: c.id, Name: c.name, Args: call.Function.Arguments})
	}
	if d.refusal.Len() > 0 && r.Stop == wire.Complete {
		r.Stop = wire.Refused
	}
	if d.unread != "" {
		r.DoubtForm(d.unread)
	}
	r.Native, err = wire.Marshal(native)
	return err
}
