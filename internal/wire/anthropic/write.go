package anthropic

import (
	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

func (format) Write(q wire.Query) ([]byte, error) {
	root, err := jsontree.Parse(q.Body)
	if err != nil {
		return nil, err
	}
	var system []jsontree.Node
	turns := dialect.Turns{PartsKey: "content"}
	for _, it := range dialect.Arrange(q.Items) {
		form, err := dialect.Form(it, encodeItem)
		switch {
		case err != nil:
			return nil, err
		case it.Edited && form.IsObject():
			form = form.With("content", blocks.Replace(form.Get("content"), it.Content()))
		case it.Edited:
			form = blocks.Replace(form, it.Content())
		}
		switch {
		case it.Role == wire.Results:
			turns.Share(dialect.WithID(form, "tool_use_id", it.Results[0].CallID))
		case it.Raw == nil && it.Role == wire.Assistant && len(form.Get("content").List()) == 0:
			// The API sends empty turns, but does not take them back.
		case form.IsObject():
			turns.Add(form)
		case it.Role == wire.System:
			system = append(system, form)
		default:
			turns.Share(form.List()...)
		}
	}
	if q.Unforced {
		root = unforce(root)
	}
	return root.With("system", blocks.Join(system)).With("messages", turns.List()).Raw(), nil
}

func encodeItem(m wire.Message) (any, error) {
	switch m.Role {
	case wire.System:
		return m.Text, nil
	case wire.Assistant:
		content, err := assistantBlocks(m)
		return turn{Role: "assistant", Content: content}, err
	case wire.Results:
		return resultBlock(m.Results[0]), nil
	default:
		return turn{Role: "user", Content: []wire.Object{textBlock(m.Text)}}, nil
	}
}

func unforce(root jsontree.Node) jsontree.Node {
	choice := root.Get("tool_choice")
	if kind := choice.Get("type").Str(); kind != "any" && kind != "tool" {
		return root
	}
	return root.With("tool_choice", choice.Without("name").With("type", jsontree.String("auto")))
}
