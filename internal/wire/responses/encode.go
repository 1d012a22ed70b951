// Package responses is OpenAI's Responses format.
package responses

import (
	"encoding/json"
	"fmt"
	"slices"

	"killchain/internal/wire"
)

type request struct {
	Model           string        `json:"model"`
	Instructions    string        `json:"instructions,omitempty"`
	Input           []wire.Object `json:"input"`
	Tools           []tool        `json:"tools,omitempty"`
	Temperature     *float64      `json:"temperature,omitempty"`
	MaxOutputTokens int           `json:"max_output_tokens,omitempty"`
	Store           bool          `json:"store"`
	Include         []string      `json:"include,omitempty"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      bool            `json:"strict"` // on unless sent, and it makes every argument required
}

// Encode returns the body of a request to responses. The provider is asked to
// store nothing, so reasoning travels in the conversation, encrypted.
func Encode(req wire.Request, s wire.Settings) ([]byte, error) {
	req = s.Arrange(req)
	out := request{Model: s.Model, Instructions: req.System, Temperature: s.Temperature, MaxOutputTokens: s.MaxTokens}
	if !s.NoReasoning {
		out.Include = []string{"reasoning.encrypted_content"}
	}
	for _, m := range req.Messages {
		switch m.Role {
		case wire.Assistant:
			items, err := assistantItems(m, false)
			if err != nil {
				return nil, err
			}
			out.Input = append(out.Input, items...)
		case wire.Results:
			for _, r := range m.Results {
				out.Input = append(out.Input, resultItem(r))
			}
		default:
			out.Input = append(out.Input, textItem("user", m.Text))
		}
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Parameters()})
	}
	return wire.Marshal(out)
}

func textItem(role, text string) wire.Object {
	return wire.Object{"role": wire.Quote(role), "content": wire.Quote(text)}
}

func resultItem(r wire.Result) wire.Object {
	return wire.Object{"type": wire.Quote("function_call_output"), "call_id": wire.Quote(r.CallID), "output": wire.Quote(r.Text)}
}

// assistantItems returns a turn's items. stored says that the provider has kept them.
func assistantItems(m wire.Message, stored bool) ([]wire.Object, error) {
	var items []wire.Object
	if m.Native != nil {
		if err := json.Unmarshal(m.Native, &items); err != nil {
			return nil, fmt.Errorf("an assistant turn is not in Responses form: %w", err)
		}
	} else {
		if m.Text != "" {
			items = append(items, textItem("assistant", m.Text))
		}
		for _, c := range m.Calls {
			items = append(items, wire.Object{"type": wire.Quote("function_call"), "name": wire.Quote(c.Name)})
		}
	}
	// Reasoning that is only an id may refer to something never stored, and the
	// ids of the items beside it would then be checked against it.
	all := len(items)
	items = slices.DeleteFunc(items, func(item wire.Object) bool {
		return !stored && item.Text("type") == "reasoning" && item.Text("encrypted_content") == "" &&
			(!wire.Present(item["content"]) || string(item["content"]) == "[]")
	})
	calls := m.Calls
	for _, item := range items {
		kind := item.Text("type")
		if len(items) < all && kind != "reasoning" {
			delete(item, "id")
		}
		if kind == "function_call" && len(calls) > 0 {
			item["call_id"], item["arguments"] = wire.Quote(calls[0].ID), wire.Quote(string(calls[0].Object()))
			calls = calls[1:]
		}
	}
	return items, nil
}
