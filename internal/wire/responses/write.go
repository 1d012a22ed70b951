package responses

import (
	"slices"
	"strings"

	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

func (f *format) Write(q wire.Query) ([]byte, error) {
	root, err := jsontree.Parse(q.Body)
	if err != nil {
		return nil, err
	}
	stored := !root.Get("store").IsFalse()
	var instructions []string
	var input []jsontree.Node
	for _, it := range dialect.Arrange(q.Items) {
		form, err := dialect.Form(it, func(m wire.Message) (any, error) { return encodeItem(m, stored) })
		if err != nil {
			return nil, err
		}
		if it.Edited {
			form = f.edit(it, form)
		}
		switch {
		case form.IsString():
			instructions = append(instructions, form.Str())
		case it.Role == wire.Results && isResult(form):
			input = append(input, dialect.WithID(form, "call_id", it.Results[0].CallID))
		default:
			input = append(input, form.List()...)
		}
	}
	if len(instructions) > 0 {
		root = root.With("instructions", jsontree.String(strings.Join(instructions, "\n\n")))
	} else {
		root = root.Replacing("instructions", jsontree.Node{})
	}
	if len(input) > 0 || root.Get("input").Present() {
		root = root.With("input", jsontree.Array(input...))
	}
	if q.Unforced {
		root = dialect.Unforce(root)
	}
	return root.Raw(), nil
}

func encodeItem(m wire.Message, stored bool) (any, error) {
	switch m.Role {
	case wire.System:
		return m.Text, nil
	case wire.Assistant:
		return assistantItems(m, stored)
	case wire.Results:
		return resultItem(m.Results[0]), nil
	default:
		return textItem("user", m.Text), nil
	}
}

func (f *format) edit(it wire.Item, form jsontree.Node) jsontree.Node {
	text := it.Content()
	switch form = f.resolve(form); {
	case it.Role == wire.Assistant:
		return f.editTurn(form.List(), text)
	case form.IsString():
		return jsontree.String(text)
	case isResult(form):
		return form.With("output", inputParts.Replace(form.Get("output"), text))
	case kindOf(form) == "message":
		return form.With("content", inputParts.Replace(form.Get("content"), text))
	case it.Unread != "":
		return jsontree.Array(form, userMessage(jsontree.String(text)))
	default:
		return userMessage(jsontree.String(text))
	}
}

// editTurn puts text in a turn's first message, and empties the others.
// They stay, since the reasoning before a message may not be sent without it.
func (f *format) editTurn(items []jsontree.Node, text string) jsontree.Node {
	items = slices.Clone(items)
	for i, item := range items {
		if item = f.resolve(item); kindOf(item) == "message" {
			items[i], text = item.With("content", outputParts.Replace(item.Get("content"), text)), ""
		}
	}
	if text != "" {
		items = slices.Insert(items, 0, jsontree.Object("role", jsontree.String("assistant")).With("content", jsontree.String(text)))
	}
	return jsontree.Array(items...)
}
