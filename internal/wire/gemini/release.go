package gemini

import (
	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

// A release rewrites a reply chunk by chunk.
type release struct {
	fates dialect.Fates
	met   int
	// signature is that of a removed call. The API wants one on a turn's first call.
	signature jsontree.Node
}

func rewrite(_ wire.Body, frames []jsontree.Node, fates dialect.Fates) (out []jsontree.Node, _ error) {
	r := release{fates: fates}
	for _, frame := range frames {
		candidates := frame.Get("candidates").List()
		if len(candidates) == 0 {
			out = append(out, frame)
			continue
		}
		// Both can quote a call.
		c := candidates[0].Without("logprobsResult", "finishMessage")
		if parts := c.Get("content").Get("parts").List(); len(parts) > 0 {
			if parts = r.parts(parts); len(parts) == 0 {
				if !c.Get("finishReason").Present() && len(frames) > 1 {
					continue
				}
				parts = append(parts, contentParts.TextPart(""))
			}
			c = c.With("content", c.Get("content").With("parts", jsontree.Array(parts...)))
		}
		out = append(out, frame.With("candidates", jsontree.Array(c)))
	}
	return out, nil
}

func (r *release) parts(parts []jsontree.Node) (kept []jsontree.Node) {
	for _, part := range parts {
		call := part.Get("functionCall")
		if !call.Present() {
			kept = append(kept, part)
			continue
		}
		fate := r.fates.At(r.met)
		r.met++
		r.signature = dialect.Either(part.Get("thoughtSignature"), r.signature)
		if fate.Removed {
			if part.Get("text").Str() != "" {
				kept = append(kept, part.Without("functionCall", "thoughtSignature"))
			}
			continue
		}
		if fate.Changed {
			part = part.With("functionCall", call.With("args", fate.Input()))
		}
		kept, r.signature = append(kept, part.With("thoughtSignature", r.signature)), jsontree.Node{}
	}
	return kept
}
