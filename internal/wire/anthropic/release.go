package anthropic

import (
	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

var isCall = ofType("tool_use")

func rewrite(body wire.Body, frames []jsontree.Node, fates dialect.Fates) ([]jsontree.Node, error) {
	if body.Stream {
		return rewriteEvents(frames, fates), nil
	}
	var content []jsontree.Node
	calls := 0
	for _, b := range frames[0].Get("content").List() {
		var fate dialect.Fate
		if isCall(b) {
			fate = fates.At(calls)
			calls++
		}
		if fate.Changed {
			b = b.With("input", fate.Input())
		}
		if !fate.Removed {
			content = append(content, b)
		}
	}
	return []jsontree.Node{mendStop(frames[0], fates).With("content", jsontree.Array(content...))}, nil
}

func rewriteEvents(events []jsontree.Node, fates dialect.Fates) (out []jsontree.Node) {
	type block struct {
		dialect.Fate
		index jsontree.Node // among the blocks that stay
	}
	begun := map[int]block{}
	calls, kept := 0, 0
	for _, e := range events {
		index := e.Get("index").Int()
		switch kind := e.Get("type").Str(); kind {
		case "content_block_start":
			b, start := block{index: jsontree.Int(kept)}, e.Get("content_block")
			if isCall(start) {
				b.Fate = fates.At(calls)
				calls++
			}
			if begun[index] = b; b.Removed {
				continue
			}
			kept++
			if e = e.With("index", b.index); b.Changed {
				out = append(out, e.With("content_block", start.With("input", jsontree.EmptyObject())))
				e = inputDelta(b.index, b.Object())
			}
		case "content_block_delta", "content_block_stop":
			b := begun[index]
			if b.Removed || (b.Changed && kind == "content_block_delta") {
				continue
			}
			e = e.With("index", b.index)
		case "message_start":
			e = e.Replacing("message", mendStop(e.Get("message"), fates))
		case "message_delta":
			e = e.Replacing("delta", mendStop(e.Get("delta"), fates))
		}
		out = append(out, e)
	}
	return out
}

func inputDelta(index jsontree.Node, input []byte) jsontree.Node {
	delta := jsontree.Object("type", jsontree.String("input_json_delta")).With("partial_json", jsontree.String(string(input)))
	return jsontree.Object("type", jsontree.String("content_block_delta")).With("index", index).With("delta", delta)
}

func mendStop(m jsontree.Node, fates dialect.Fates) jsontree.Node {
	if m.Get("stop_reason").Str() == "tool_use" && fates.NoneLeft() {
		return m.With("stop_reason", jsontree.String("end_turn"))
	}
	return m
}
