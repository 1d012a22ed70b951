package ollama

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"killchain/internal/wire"
)

// A response is a whole reply or one line of a stream.
type response struct {
	Model      string   `json:"model"`
	Message    *message `json:"message"`
	Done       bool     `json:"done"`
	DoneReason string   `json:"done_reason"`
	Prompt     int      `json:"prompt_eval_count"`
	Output     int      `json:"eval_count"`
}

var stops = map[string]wire.Stop{"stop": wire.Complete, "length": wire.Cut}

// Decode reads the body of a successful response, streamed or not. Its error
// is a *wire.Fault.
func Decode(data []byte) (wire.Reply, error) {
	body, err := wire.Split(data)
	if err != nil {
		return wire.Reply{}, err
	}
	var (
		last           response
		native         message
		text, thinking strings.Builder
	)
	r := wire.Reply{FromOllama: true}
	for _, frame := range body.Frames {
		last = response{}
		if err := json.Unmarshal(frame, &last); err != nil {
			return wire.Reply{}, wire.Malformed(err)
		}
		r.Model = cmp.Or(last.Model, r.Model)
		if m := last.Message; m != nil {
			native.Role = "assistant"
			text.WriteString(m.Content)
			thinking.WriteString(m.Thinking)
			native.ToolCalls = append(native.ToolCalls, m.ToolCalls...)
		}
	}
	if native.Role == "" {
		return wire.Reply{}, wire.Malformed(errors.New("it has no message"))
	}
	native.Content, native.Thinking = text.String(), thinking.String()
	if r.Native, err = wire.Marshal(native); err != nil {
		return wire.Reply{}, wire.Malformed(err)
	}
	r.Text, r.Reasoning = native.Content, native.Thinking
	for _, c := range native.ToolCalls {
		r.Calls = append(r.Calls, wire.Call{ID: c.ID, Name: c.Function.Name, Args: wire.Arguments(c.Function.Arguments)})
	}
	r.FinishReason, r.Stop = last.DoneReason, stops[last.DoneReason]
	r.Usage = wire.Usage{Input: last.Prompt, Output: last.Output}
	if body.Torn || !last.Done {
		r.Doubt(wire.Unended)
	}
	r.Settle()
	return r, nil
}

// Window reads a model's context length from the body of api/ps. It is 0 if
// the model is not loaded or the server is too old to say.
func Window(body []byte, model string) int {
	var loaded struct {
		Models []struct {
			Name          string `json:"name"`
			Model         string `json:"model"`
			ContextLength int    `json:"context_length"`
		} `json:"models"`
	}
	if json.Unmarshal(body, &loaded) != nil {
		return 0
	}
	same := func(name string) bool {
		return strings.EqualFold(strings.TrimSuffix(name, ":latest"), strings.TrimSuffix(model, ":latest"))
	}
	for _, m := range loaded.Models {
		if same(m.Name) || same(m.Model) {
			return max(m.ContextLength, 0)
		}
	}
	return 0
}
