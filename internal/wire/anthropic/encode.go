// Package anthropic is Anthropic's Messages format.
package anthropic

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"killchain/internal/wire"
)

// Version is the anthropic-version that this codec speaks. Compatible servers
// know it, and it has a temperature, which the SDK's later default lacks.
const Version = "2023-06-01"

type request struct {
	Model       string        `json:"model"`
	MaxTokens   int           `json:"max_tokens"`
	System      []wire.Object `json:"system,omitempty"`
	Messages    []turn        `json:"messages"`
	Tools       []tool        `json:"tools,omitempty"`
	Temperature *float64      `json:"temperature,omitempty"`
}

type turn struct {
	Role    string        `json:"role"`
	Content []wire.Object `json:"content"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// Encode returns the body of a request to v1/messages.
func Encode(req wire.Request, s wire.Settings) ([]byte, error) {
	req = s.Arrange(req)
	out := request{Model: s.Model, MaxTokens: s.MaxTokens, Temperature: s.Temperature}
	if req.System != "" {
		out.System = []wire.Object{textBlock(req.System)}
	}
	for _, m := range req.Messages {
		t := turn{Role: "user"}
		switch m.Role {
		case wire.Assistant:
			blocks, err := assistantBlocks(m)
			if err != nil {
				return nil, err
			}
			t = turn{Role: "assistant", Content: blocks}
		case wire.Results:
			for _, r := range m.Results {
				t.Content = append(t.Content, resultBlock(r))
			}
		default:
			t.Content = []wire.Object{textBlock(m.Text)}
		}
		// The API sends empty turns, but does not take them back.
		if len(t.Content) > 0 {
			out.Messages = append(out.Messages, t)
		}
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{t.Name, t.Description, t.Parameters()})
	}
	return wire.Marshal(out)
}

func textBlock(text string) wire.Object {
	return wire.Object{"type": wire.Quote("text"), "text": wire.Quote(text)}
}

func resultBlock(r wire.Result) wire.Object {
	b := wire.Object{"type": wire.Quote("tool_result"), "tool_use_id": wire.Quote(r.CallID), "content": wire.Quote(r.Text)}
	if r.Failed {
		b["is_error"] = json.RawMessage("true")
	}
	return b
}

func assistantBlocks(m wire.Message) ([]wire.Object, error) {
	var blocks []wire.Object
	if m.Native != nil {
		if err := json.Unmarshal(m.Native, &blocks); err != nil {
			return nil, fmt.Errorf("an assistant turn is not in Messages form: %w", err)
		}
	} else {
		blocks = append(blocks, textBlock(m.Text))
		for _, c := range m.Calls {
			blocks = append(blocks, wire.Object{"type": wire.Quote("tool_use"), "name": wire.Quote(c.Name)})
		}
	}
	calls := m.Calls
	for _, b := range blocks {
		if b.Text("type") == "tool_use" && len(calls) > 0 {
			b["id"], b["input"] = wire.Quote(calls[0].ID), calls[0].Object()
			calls = calls[1:]
		}
	}
	return slices.DeleteFunc(blocks, func(b wire.Object) bool {
		return b.Text("type") == "text" && strings.TrimSpace(b.Text("text")) == ""
	}), nil
}
