package responses

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"killchain/internal/wire"
)

type response struct {
	ID         string            `json:"id"`
	Model      string            `json:"model"`
	Status     string            `json:"status"`
	Output     []json.RawMessage `json:"output"`
	Error      json.RawMessage   `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input   int `json:"input_tokens"`
		Output  int `json:"output_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"input_tokens_details"`
	} `json:"usage"`
}

type item struct {
	Type      string          `json:"type"`
	Status    string          `json:"status"`
	CallID    string          `json:"call_id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
	Content   []part          `json:"content"`
	Summary   []part          `json:"summary"`
}

type part struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

var stops = map[string]wire.Stop{
	"completed":         wire.Complete,
	"max_output_tokens": wire.Cut,
	"content_filter":    wire.Refused,
}

// Decode reads the body of a successful response, streamed or not. Its error
// is a *wire.Fault.
func Decode(data []byte) (wire.Reply, error) {
	body, err := wire.Split(data)
	if err != nil {
		return wire.Reply{}, err
	}
	var res response
	events, ended := &stream{}, true
	if body.Stream {
		if events, err = readStream(body); err == nil {
			res, ended, err = events.response()
		}
	} else if err = json.Unmarshal(body.Frames[0], &res); err == nil && res.Status == "" && res.Output == nil {
		err = errors.New("it has no status and no output")
	}
	if err != nil {
		return wire.Reply{}, wire.Malformed(err)
	}
	if res.Status == "failed" && wire.Present(res.Error) {
		return wire.Reply{}, wire.Classify(http.StatusOK, nil, res.Error)
	}
	r := wire.Reply{ID: res.ID, Model: res.Model, FinishReason: cmp.Or(res.Incomplete.Reason, res.Status)}
	r.Stop = stops[r.FinishReason]
	r.Usage = wire.Usage{Input: res.Usage.Input, Cached: res.Usage.Details.Cached, Output: res.Usage.Output}
	if err := readOutput(&r, res.Output); err != nil {
		return wire.Reply{}, wire.Malformed(err)
	}
	switch {
	case body.Torn || (!ended && !events.agrees(r.Calls)):
		r.Distrust(wire.Unended)
	case !events.agrees(r.Calls):
		r.Distrust(wire.Ambiguous)
	case !ended:
		r.Doubt(wire.Unended)
	case wire.Present(res.Error):
		r.Doubt("the reply carries an error")
	case r.Stop == wire.Complete && res.Output == nil:
		r.Doubt("the reply has no output")
	}
	r.Settle()
	return r, nil
}

func readOutput(r *wire.Reply, output []json.RawMessage) (err error) {
	var text strings.Builder
	var reasoning []string
	for _, raw := range output {
		var it item
		if err := json.Unmarshal(raw, &it); err != nil {
			return err
		}
		if r.Stop == wire.Complete && it.Status != "" && it.Status != "completed" {
			r.Doubt("an item of the reply is unfinished")
		}
		switch it.Type {
		case "message":
			for _, p := range it.Content {
				text.WriteString(p.Text + p.Refusal)
				if p.Type == "refusal" && r.Stop == wire.Complete {
					r.Stop = wire.Refused
				} else if p.Type != "refusal" && p.Type != "output_text" {
					r.DoubtForm(p.Type)
				}
			}
		case "reasoning":
			for _, p := range append(it.Summary, it.Content...) {
				reasoning = append(reasoning, p.Text)
			}
		case "function_call":
			r.Calls = append(r.Calls, wire.Call{ID: it.CallID, Name: it.Name, Args: wire.Arguments(it.Arguments)})
		default:
			r.DoubtForm(it.Type)
		}
	}
	r.Text, r.Reasoning = text.String(), strings.Join(reasoning, "\n\n")
	r.Native, err = wire.Marshal(output)
	return err
}
