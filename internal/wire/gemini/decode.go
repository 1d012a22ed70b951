package gemini

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"killchain/internal/wire"
)

// A response is a whole reply or one chunk of a stream.
type response struct {
	Model      string `json:"modelVersion"`
	Candidates []struct {
		Index   int `json:"index"`
		Content struct {
			Parts []json.RawMessage `json:"parts"`
		} `json:"content"`
		FinishReason  enum   `json:"finishReason"`
		FinishMessage string `json:"finishMessage"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason enum `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage struct {
		Prompt     int `json:"promptTokenCount"`
		Cached     int `json:"cachedContentTokenCount"`
		Candidates int `json:"candidatesTokenCount"`
		Thoughts   int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
}

type part struct {
	Text    string `json:"text"`
	Thought bool   `json:"thought"`
	Call    *struct {
		functionCall
		PartialArgs  json.RawMessage `json:"partialArgs"`
		WillContinue bool            `json:"willContinue"`
	} `json:"functionCall"`
	SnakeCall  json.RawMessage `json:"function_call"` // no server's spelling, but Python's SDK takes it
	Code       json.RawMessage `json:"executableCode"`
	HostedCall json.RawMessage `json:"toolCall"`
}

// An enum is a name or, for a client that asked for those, a number. Its
// unspecified value is "".
type enum string

func (e *enum) UnmarshalJSON(data []byte) error {
	value := strings.Trim(string(data), `"`)
	if value != "null" && value != "0" && !strings.HasSuffix(value, "_UNSPECIFIED") {
		*e = enum(value)
	}
	return nil
}

var stops = map[enum]wire.Stop{
	"STOP":               wire.Complete,
	"MAX_TOKENS":         wire.Cut,
	"CONTINUATION":       wire.Cut,
	"SAFETY":             wire.Refused,
	"RECITATION":         wire.Refused,
	"BLOCKLIST":          wire.Refused,
	"PROHIBITED_CONTENT": wire.Refused,
	"SPII":               wire.Refused,
	"MODEL_ARMOR":        wire.Refused,
	// Past these, the Gemini API and Vertex AI number the reasons differently.
	"1": wire.Complete,
	"2": wire.Cut,
	"3": wire.Refused,
	"4": wire.Refused,
}

// Decode reads the body of a successful response, streamed or not. Its error
// is a *wire.Fault.
func Decode(data []byte) (wire.Reply, error) {
	body, err := wire.Split(data)
	if err != nil {
		return wire.Reply{}, err
	}
	var (
		r                wire.Reply
		parts            []json.RawMessage
		finish, blocked  enum
		answered, others bool
		ended            bool
	)
	for _, frame := range body.Frames {
		var res response
		if err := json.Unmarshal(frame, &res); err != nil {
			return wire.Reply{}, wire.Malformed(err)
		}
		r.Model, blocked = cmp.Or(res.Model, r.Model), cmp.Or(blocked, res.Feedback.BlockReason)
		if u := res.Usage; u.Prompt > 0 {
			r.Usage = wire.Usage{Input: u.Prompt, Cached: u.Cached, Output: u.Candidates + u.Thoughts}
		}
		for i, c := range res.Candidates {
			answered = true
			if i > 0 || c.Index > 0 {
				others = true
				continue
			}
			parts = append(parts, c.Content.Parts...)
			ended = c.FinishReason != "" || (ended && len(c.Content.Parts) == 0)
			if finish == "" || stops[finish] == wire.Complete {
				finish = cmp.Or(c.FinishReason, finish)
			}
			if stops[finish] != wire.Complete {
				r.Detail = cmp.Or(c.FinishMessage, r.Detail) // it quotes a malformed call
			}
		}
	}
	r.FinishReason, r.Stop = string(finish), stops[finish]
	if blocked != "" {
		r.FinishReason, r.Stop, ended = string(blocked), wire.Refused, true
	} else if !answered {
		return wire.Reply{}, wire.Malformed(errors.New("it has no candidates"))
	}
	if err := readParts(&r, parts); err != nil {
		return wire.Reply{}, wire.Malformed(err)
	}
	switch {
	case body.Torn:
		r.Distrust(wire.Unended)
	case others:
		r.Distrust("the reply has several candidates")
	case body.Stream && !ended:
		r.Doubt(wire.Unended)
	}
	r.Settle()
	return r, nil
}

func readParts(r *wire.Reply, parts []json.RawMessage) (err error) {
	var text, reasoning strings.Builder
	for _, raw := range parts {
		var p part
		if err := json.Unmarshal(raw, &p); err != nil {
			return err
		}
		if p.Thought {
			reasoning.WriteString(p.Text)
		} else {
			text.WriteString(p.Text)
		}
		if p.Call != nil {
			r.Calls = append(r.Calls, wire.Call{ID: p.Call.ID, Name: p.Call.Name, Args: wire.Arguments(p.Call.Args)})
		}
		switch {
		case p.Call != nil && (p.Call.WillContinue || wire.Present(p.Call.PartialArgs)):
			r.DoubtForm("partialArgs")
		case wire.Present(p.SnakeCall):
			r.Distrust(wire.Ambiguous)
		case wire.Present(p.Code):
			r.DoubtForm("executableCode")
		case wire.Present(p.HostedCall):
			r.DoubtForm("toolCall")
		}
	}
	r.Text, r.Reasoning = text.String(), reasoning.String()
	r.Native, err = wire.Marshal(parts)
	return err
}
