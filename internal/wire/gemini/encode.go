// Package gemini is the generateContent format of the Gemini API.
package gemini

import (
	"encoding/json"
	"fmt"

	"killchain/internal/wire"
)

// Version is the API version that this codec speaks.
const Version = "v1beta"

type request struct {
	System   *content  `json:"systemInstruction,omitempty"`
	Contents []content `json:"contents"`
	Tools    []toolSet `json:"tools,omitempty"`
	Config   struct {
		Temperature     *float64 `json:"temperature,omitempty"`
		MaxOutputTokens int      `json:"maxOutputTokens,omitempty"`
	} `json:"generationConfig"`
}

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []any  `json:"parts"`
}

type toolSet struct {
	Functions []declaration `json:"functionDeclarations"`
}

type declaration struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// The older "parameters" takes only a subset of JSON Schema.
	Parameters json.RawMessage `json:"parametersJsonSchema"`
}

type functionCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

type functionResponse struct {
	ID       string            `json:"id,omitempty"`
	Name     string            `json:"name"`
	Response map[string]string `json:"response"`
}

// Encode returns the body of a request to generateContent. The model's name
// goes in the URL.
func Encode(req wire.Request, s wire.Settings) ([]byte, error) {
	req = s.Arrange(req)
	var out request
	out.Config.Temperature, out.Config.MaxOutputTokens = s.Temperature, s.MaxTokens
	if req.System != "" {
		out.System = &content{Parts: []any{textPart(req.System)}}
	}
	sent := map[string]functionCall{} // by wire.Call.ID
	for _, m := range req.Messages {
		c := content{Role: "user"}
		switch m.Role {
		case wire.Assistant:
			parts, err := modelParts(m, sent)
			if err != nil {
				return nil, fmt.Errorf("an assistant turn is not in Gemini's form: %w", err)
			}
			c = content{Role: "model", Parts: parts}
		case wire.Results:
			for _, r := range m.Results {
				c.Parts = append(c.Parts, resultPart(r, sent[r.CallID]))
			}
		default:
			c.Parts = []any{textPart(m.Text)}
		}
		// The API sends empty turns, but does not take them back.
		if len(c.Parts) > 0 {
			out.Contents = append(out.Contents, c)
		}
	}
	if len(req.Tools) > 0 {
		var set toolSet
		for _, t := range req.Tools {
			set.Functions = append(set.Functions, declaration{t.Name, t.Description, t.Parameters()})
		}
		out.Tools = []toolSet{set}
	}
	return wire.Marshal(out)
}

func textPart(text string) wire.Object {
	return wire.Object{"text": wire.Quote(text)}
}

func responseKey(r wire.Result) string {
	if r.Failed {
		return "error"
	}
	return "output"
}

func resultPart(r wire.Result, call functionCall) any {
	return map[string]functionResponse{"functionResponse": {call.ID, call.Name, map[string]string{responseKey(r): r.Text}}}
}

// modelParts returns a turn's parts and notes its calls in sent. A call has an
// id only if the server gave it one, since Vertex AI rejects the field.
func modelParts(m wire.Message, sent map[string]functionCall) ([]any, error) {
	native := []wire.Object{textPart(m.Text)}
	for range m.Calls {
		native = append(native, wire.Object{"functionCall": json.RawMessage("{}")})
	}
	if m.Native != nil {
		native = nil
		if err := json.Unmarshal(m.Native, &native); err != nil {
			return nil, err
		}
	}
	var parts []any
	calls := m.Calls
	for _, p := range native {
		if wire.Present(p["functionCall"]) && len(calls) > 0 {
			var call functionCall
			err := json.Unmarshal(p["functionCall"], &call)
			if err != nil {
				return nil, err
			}
			if call.ID != "" {
				call.ID = calls[0].ID
			}
			call.Name, call.Args = calls[0].Name, calls[0].Object()
			if p["functionCall"], err = wire.Marshal(call); err != nil {
				return nil, err
			}
			sent[calls[0].ID], calls = call, calls[1:]
		}
		if len(p) > 1 || (len(p) == 1 && string(p["text"]) != `""`) {
			parts = append(parts, p)
		}
	}
	return parts, nil
}
