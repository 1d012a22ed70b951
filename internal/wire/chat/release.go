package chat

import (
	"slices"
	"strings"

	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

// A release rewrites a reply chunk by chunk. A call that stays is sent whole,
// in the place of its first piece.
type release struct {
	fates    dialect.Fates
	streamed bool
	pieces   []*draftCall // the call of each piece that is still to come
	met      int          // calls whose first piece has passed
	sent     int
	removed  map[string]bool // by id
	// signature is Gemini's, which belongs on a turn's first call, whichever that now is.
	signature jsontree.Node
}

func rewrite(body wire.Body, frames []jsontree.Node, fates dialect.Fates) ([]jsontree.Node, error) {
	var d draft
	if _, err := decode(body, &d); err != nil {
		return nil, err
	}
	r := release{fates: fates, streamed: body.Stream, pieces: d.pieces, removed: map[string]bool{}}
	for _, fate := range fates {
		r.removed[fate.ID] = fate.Removed
	}
	for i, frame := range frames {
		if choices := frame.Get("choices").List(); len(choices) > 0 {
			frames[i] = frame.With("choices", jsontree.Array(r.choice(choices[0])))
		}
	}
	return frames, nil
}

func (r *release) choice(choice jsontree.Node) jsontree.Node {
	for _, key := range []string{"delta", "message"} {
		choice = choice.Replacing(key, r.message(choice.Get(key)))
	}
	if r.fates.NoneLeft() && strings.HasPrefix(choice.Get("finish_reason").Str(), "tool") {
		stop := jsontree.String("stop")
		choice = choice.With("finish_reason", stop).Replacing("native_finish_reason", stop)
	}
	// Some servers list the tokens of calls too.
	return choice.Replacing("logprobs", jsontree.Null()).Without("token_ids")
}

func (r *release) message(m jsontree.Node) jsontree.Node {
	var calls []jsontree.Node
	for _, piece := range m.Get("tool_calls").List() {
		if call := r.call(piece); call.Present() {
			calls = append(calls, call)
		}
	}
	if details := m.Get("reasoning_details"); details.IsArray() {
		m = m.With("reasoning_details", jsontree.Array(slices.DeleteFunc(slices.Clone(details.List()), func(detail jsontree.Node) bool {
			return detail.Get("type").Str() == "reasoning.encrypted" && r.removed[detail.Get("id").Str()]
		})...))
	}
	if len(calls) > 0 {
		return m.With("tool_calls", jsontree.Array(calls...))
	}
	if !r.streamed && !m.Get("content").Present() && m.Get("tool_calls").Present() {
		m = m.With("content", jsontree.String(""))
	}
	return m.Without("tool_calls")
}

// call is what takes the place of a piece of a call, which is mostly nothing.
func (r *release) call(piece jsontree.Node) jsontree.Node {
	if len(r.pieces) == 0 {
		return jsontree.Node{}
	}
	call := r.pieces[0]
	if r.pieces = r.pieces[1:]; call.number < r.met {
		return jsontree.Node{}
	}
	r.met++
	extra, _ := jsontree.Parse(call.extra) // missing, if there is none
	r.signature = dialect.Either(extra, r.signature)
	fate := r.fates.At(call.number)
	if fate.Removed {
		return jsontree.Node{}
	}
	if r.streamed || piece.Get("index").Present() {
		piece = piece.With("index", jsontree.Int(r.sent))
	}
	r.sent++
	function := piece.Get("function").With("name", jsontree.String(call.name)).With("arguments", jsontree.String(fate.Args))
	piece = dialect.WithID(piece, "id", call.id).With("type", jsontree.String("function")).With("function", function)
	piece, r.signature = piece.With("extra_content", r.signature), jsontree.Node{}
	return piece
}
