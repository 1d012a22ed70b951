package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"killchain/internal/wire"
)

// A completion is a whole reply or one chunk of a stream.
type completion struct {
	Model       string `json:"model"`
	Fingerprint string `json:"system_fingerprint"`
	Choices     []struct {
		Index        int             `json:"index"`
		Message      *delta          `json:"message"`
		Delta        *delta          `json:"delta"`
		FinishReason string          `json:"finish_reason"`
		NativeReason string          `json:"native_finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
		Total      int `json:"total_tokens"`
		CacheHit   int `json:"prompt_cache_hit_tokens"`
		Details    struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
}

var stops = map[string]wire.Stop{
	"stop":           wire.Complete,
	"tool_calls":     wire.Complete,
	"tool":           wire.Complete, // llama.cpp
	"eos":            wire.Complete, // Together
	"length":         wire.Cut,
	"model_length":   wire.Cut, // Mistral
	"content_filter": wire.Refused,
}

// Decode reads the body of a successful response, streamed or not. Its error
// is a *wire.Fault.
func Decode(data []byte) (wire.Reply, error) {
	body, err := wire.Split(data)
	if err != nil {
		return wire.Reply{}, err
	}
	return decode(body, &draft{})
}

// decode joins the reply in d.
func decode(body wire.Body, d *draft) (wire.Reply, error) {
	var (
		r        wire.Reply
		choices  int
		others   bool
		upstream string
	)
	for _, frame := range body.Frames {
		var c completion
		if err := json.Unmarshal(frame, &c); err != nil {
			return wire.Reply{}, wire.Malformed(err)
		}
		r.Model = cmp.Or(c.Model, r.Model)
		r.FromOllama = r.FromOllama || c.Fingerprint == "fp_ollama"
		if u := c.Usage; u != nil {
			// Gemini and xAI count reasoning only in the total.
			r.Usage = wire.Usage{Input: u.Prompt, Cached: max(u.Details.Cached, u.CacheHit), Output: max(u.Completion, u.Total-u.Prompt)}
		}
		for i, choice := range c.Choices {
			choices++
			if wire.Present(choice.Error) {
				return wire.Reply{}, wire.Classify(http.StatusOK, nil, choice.Error)
			}
			if i > 0 || choice.Index > 0 {
				others = true
				continue
			}
			// Azure's late filter overrides a good end; nothing overrides a bad one.
			if r.FinishReason == "" || stops[r.FinishReason] == wire.Complete {
				r.FinishReason = cmp.Or(choice.FinishReason, r.FinishReason)
			}
			upstream = cmp.Or(choice.NativeReason, upstream)
			part, spare := choice.Delta, choice.Message
			if part == nil || (!body.Stream && spare != nil) {
				part, spare = spare, part
			}
			if part != nil {
				d.add(part, body.Stream)
			}
			d.ambiguous = d.ambiguous || (spare != nil && (len(spare.ToolCalls) > 0 || spare.legacyCall() != nil))
		}
	}
	if choices == 0 {
		return wire.Reply{}, wire.Malformed(errors.New("it has no choices"))
	}
	r.Stop = stops[r.FinishReason]
	if err := d.fill(&r); err != nil {
		return wire.Reply{}, wire.Malformed(err)
	}
	switch {
	case body.Torn:
		r.Distrust(wire.Unended)
	case others:
		r.Distrust("the reply has several choices")
	case d.ambiguous || slices.ContainsFunc(d.calls, (*draftCall).runsOn):
		r.Distrust(wire.Ambiguous)
	case body.Stream && !body.Done:
		r.Doubt(wire.Unended)
	case r.Stop == wire.Complete && !d.started:
		r.Doubt("the reply has no message")
	case strings.HasPrefix(r.FinishReason, "tool") && len(r.Calls) == 0:
		r.Doubt("the reply ended for a tool call, but holds none")
	case r.Stop == wire.Complete && failedUpstream(upstream):
		r.Doubt("behind the gateway, the reply ended with " + upstream)
	}
	r.Settle()
	return r, nil
}

// failedUpstream spots the bad ends that OpenRouter has been known to pass on as "stop".
func failedUpstream(reason string) bool {
	switch strings.ToLower(reason) {
	case "malformed_function_call", "unexpected_tool_call", "max_tokens", "max_output_tokens", "length", "other", "error":
		return true
	default:
		return false
	}
}
