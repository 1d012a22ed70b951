package gemini

import (
	"fmt"
	"slices"
	"strings"

	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

func (format) Write(q wire.Query) ([]byte, error) {
	root, err := jsontree.Parse(q.Body)
	if err != nil {
		return nil, err
	}
	w := writer{turns: dialect.Turns{PartsKey: "parts"}}
	for _, it := range dialect.Arrange(q.Items) {
		if err := w.add(it); err != nil {
			return nil, err
		}
	}
	var system jsontree.Node
	if len(w.system) > 0 {
		system = field(root, "systemInstruction").With("parts", jsontree.Array(w.system...))
	}
	if q.Unforced {
		root = unforce(root)
	}
	return withField(root, "systemInstruction", system).With("contents", w.turns.List()).Raw(), nil
}

type writer struct {
	system []jsontree.Node
	turns  dialect.Turns
	sent   map[string]functionCall // the calls of the last turn as they go out, by wire.Call.ID
}

func (w *writer) add(it wire.Item) error {
	if it.Role == wire.Assistant {
		w.sent = map[string]functionCall{}
	}
	form, err := dialect.Form(it, w.encode)
	if err != nil {
		return err
	}
	if it.Edited {
		form = edit(it, form)
	}
	switch {
	case it.Role == wire.Results:
		id := it.Results[0].CallID
		if call, ok := w.sent[id]; ok {
			id = call.ID
		}
		w.turns.Share(withField(form, "functionResponse", dialect.WithID(field(form, "functionResponse"), "id", id)))
	case it.Role == wire.Assistant || form.IsObject():
		w.turns.Add(form.List()...)
	case it.Role == wire.System:
		w.system = append(w.system, form.List()...)
	default:
		w.turns.Share(form.List()...)
	}
	return nil
}

func (w *writer) encode(m wire.Message) (any, error) {
	switch m.Role {
	case wire.System:
		return []any{textPart(m.Text)}, nil
	case wire.Results:
		return resultPart(m.Results[0], functionCall{Name: m.Results[0].Name}), nil
	case wire.Assistant:
		parts, err := modelParts(m, w.sent)
		if err != nil {
			return nil, fmt.Errorf("an assistant turn is not in Gemini's form: %w", err)
		}
		if len(parts) == 0 {
			return []content{}, nil // the API sends empty turns, but does not take them back
		}
		return []content{{Role: "model", Parts: parts}}, nil
	default:
		return content{Role: "user", Parts: []any{textPart(m.Text)}}, nil
	}
}

func edit(it wire.Item, form jsontree.Node) jsontree.Node {
	switch {
	case it.Role == wire.Results:
		return withField(form, "functionResponse", editResult(field(form, "functionResponse"), it.Results[0]))
	case it.Role == wire.Assistant:
		parts := contentParts.Replace(jsontree.Array(partsOf(form.List())...), it.Text)
		return jsontree.Object("role", jsontree.String("model")).With("parts", parts)
	case form.IsObject():
		return form.With("parts", contentParts.Replace(jsontree.Array(form.Get("parts").List()...), it.Text))
	default:
		return contentParts.Replace(form, it.Text)
	}
}

func editResult(result jsontree.Node, r wire.Result) jsontree.Node {
	files := slices.DeleteFunc(slices.Clone(result.Get("parts").List()), func(part jsontree.Node) bool { return piece(part).Unread == "" })
	result = result.Replacing("parts", jsontree.Array(files...))
	key := responseKey(r)
	if member, ok := soleText(result.Get("response")); ok {
		key = member.Key()
	} else if object, _ := jsontree.Parse([]byte(r.Text)); object.IsObject() {
		return result.With("response", object)
	}
	return result.With("response", jsontree.Object(key, jsontree.String(r.Text)))
}

func unforce(root jsontree.Node) jsontree.Node {
	tools := field(root, "toolConfig")
	calling := field(tools, "functionCallingConfig")
	if mode := calling.Get("mode").Text(); !strings.EqualFold(mode, "ANY") && mode != "2" {
		return root
	}
	// The API takes no list of names in this mode.
	calling = withField(calling, "allowedFunctionNames", jsontree.Node{}).With("mode", jsontree.String("AUTO"))
	return withField(root, "toolConfig", withField(tools, "functionCallingConfig", calling))
}
