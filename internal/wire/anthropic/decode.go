package anthropic

import (
	"encoding/json"
	"errors"
	"strings"

	"killchain/internal/wire"
)

type message struct {
	Model      string            `json:"model"`
	Content    []json.RawMessage `json:"content"`
	StopReason string            `json:"stop_reason"`
	Usage      usage             `json:"usage"`
}

type usage struct {
	Input      int `json:"input_tokens"` // without the cached ones
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

type block struct {
	Type     string          `json:"type"`
	Text     string          `json:"text"`
	Thinking string          `json:"thinking"`
	ID       string          `json:"id"`
	Name     string          `json:"name"`
	Input    json.RawMessage `json:"input"`
}

var stops = map[string]wire.Stop{
	"end_turn":                      wire.Complete,
	"tool_use":                      wire.Complete,
	"stop_sequence":                 wire.Complete,
	"max_tokens":                    wire.Cut,
	"model_context_window_exceeded": wire.Cut,
	"refusal":                       wire.Refused,
}

// Decode reads the body of a successful response, streamed or not. Its error
// is a *wire.Fault.
func Decode(data []byte) (wire.Reply, error) {
	body, err := wire.Split(data)
	if err != nil {
		return wire.Reply{}, err
	}
	var m message
	ended, plain := true, true
	if body.Stream {
		m, ended, plain, err = join(body)
	} else if err = json.Unmarshal(body.Frames[0], &m); err == nil && m.Content == nil && m.StopReason == "" {
		err = errors.New("it has no content and no stop reason")
	}
	if err != nil {
		return wire.Reply{}, wire.Malformed(err)
	}
	r := wire.Reply{Model: m.Model, FinishReason: m.StopReason, Stop: stops[m.StopReason]}
	r.Usage = wire.Usage{Input: m.Usage.Input + m.Usage.CacheRead + m.Usage.CacheWrite, Cached: m.Usage.CacheRead, Output: m.Usage.Output}
	if err := readContent(&r, m.Content); err != nil {
		return wire.Reply{}, wire.Malformed(err)
	}
	switch {
	case body.Torn:
		r.Distrust(wire.Unended)
	case !plain:
		r.Distrust(wire.Ambiguous)
	case !ended:
		r.Doubt(wire.Unended)
	case r.Stop == wire.Complete && m.Content == nil:
		r.Doubt("the reply has no content")
	case m.StopReason == "tool_use" && len(r.Calls) == 0:
		r.Doubt("the reply ended for a tool call, but holds none")
	}
	r.Settle()
	return r, nil
}

func readContent(r *wire.Reply, content []json.RawMessage) (err error) {
	var text, reasoning strings.Builder
	for _, raw := range content {
		var b block
		if err := json.Unmarshal(raw, &b); err != nil {
			return err
		}
		switch b.Type {
		case "text":
			text.WriteString(b.Text)
		case "thinking", "redacted_thinking":
			reasoning.WriteString(b.Thinking)
		case "tool_use":
			r.Calls = append(r.Calls, wire.Call{ID: b.ID, Name: b.Name, Args: wire.Arguments(b.Input)})
		default:
			r.DoubtForm(b.Type)
		}
	}
	r.Text, r.Reasoning = text.String(), reasoning.String()
	r.Native, err = wire.Marshal(content)
	return err
}
