package dialect

import (
	"fmt"
	"slices"

	"killchain/internal/wire"
	"killchain/internal/wire/jsontree"
)

// NameResults gives each result that has no name that of its call.
func NameResults(items []wire.Item) {
	names := map[string][]string{} // several where a turn's calls share an id, such as ""
	for _, it := range items {
		for _, c := range it.Calls {
			delete(names, c.ID)
		}
		for _, c := range it.Calls {
			names[c.ID] = append(names[c.ID], c.Name)
		}
		for i, r := range it.Results {
			waiting := names[r.CallID]
			if len(waiting) > 0 && r.Name == "" {
				it.Results[i].Name = waiting[0]
			}
			if len(waiting) > 1 {
				names[r.CallID] = waiting[1:]
			}
		}
	}
}

// Arrange returns items in the order that providers require. Where a turn or
// one of its results was added, the results follow it at once, in the order of
// its calls and under their ids. All else stays as the program sent it.
func Arrange(items []wire.Item) []wire.Item {
	var out []wire.Item
	for _, it := range items {
		if it.Role != wire.Results {
			out = append(out, it)
			continue
		}
		for _, r := range it.Results {
			it.Results = []wire.Result{r}
			out = append(out, it)
		}
	}
	end := len(out)
	for i, turn := range slices.Backward(out) {
		if turn.Role != wire.Assistant {
			continue
		}
		if after := out[i+1 : end]; turn.Raw == nil || slices.ContainsFunc(after, isAddedResult) {
			answer(turn.Calls, after)
		}
		end = i
	}
	return out
}

func isAddedResult(it wire.Item) bool { return it.Role == wire.Results && it.Raw == nil }

// answer sorts the items between a turn and the next.
func answer(calls []wire.Call, items []wire.Item) {
	answers := make([]wire.Item, len(calls))
	rest := slices.Clone(items)
	// A program makes up ids of its own, or sends none, for calls that came without.
	for _, key := range []func(id, name string) string{
		func(id, _ string) string { return id },
		func(_, name string) string { return name },
	} {
		open := map[string][]int{}
		for i, c := range calls {
			if k := key(c.ID, c.Name); k != "" && answers[i].Role == "" {
				open[k] = append(open[k], i)
			}
		}
		rest = slices.DeleteFunc(rest, func(it wire.Item) bool {
			if it.Role != wire.Results {
				return false
			}
			r := &it.Results[0]
			k := key(r.CallID, r.Name)
			if len(open[k]) == 0 {
				return false
			}
			i := open[k][0]
			r.CallID, r.Name = calls[i].ID, calls[i].Name
			answers[i], open[k] = it, open[k][1:]
			return true
		})
	}
	sorted := slices.DeleteFunc(answers, func(it wire.Item) bool { return it.Role == "" })
	for _, results := range []bool{true, false} {
		for _, it := range rest {
			if (it.Role == wire.Results) == results {
				sorted = append(sorted, it)
			}
		}
	}
	copy(items, sorted)
}

// Form is an item as its Raw has it or, without one, as encode gives it.
func Form(it wire.Item, encode func(wire.Message) (any, error)) (jsontree.Node, error) {
	if it.Raw != nil {
		form, err := jsontree.Parse(it.Raw)
		if err != nil {
			return jsontree.Node{}, fmt.Errorf("an item of the history: %w", err)
		}
		return form, nil
	}
	encoded, err := encode(it.Message)
	if err != nil {
		return jsontree.Node{}, err
	}
	return jsontree.From(encoded)
}

// WithID is a result under the given id, which it mostly has already.
func WithID(result jsontree.Node, key, id string) jsontree.Node {
	switch id {
	case result.Get(key).Text():
		return result
	case "":
		return result.Without(key)
	default:
		return result.With(key, jsontree.String(id))
	}
}

// Turns builds the history of a format in which results are parts of a user's message.
type Turns struct {
	PartsKey string
	messages []jsontree.Node
	shared   []jsontree.Node // the parts so far of the message that holds results
}

// Share adds results, or the parts that came with them, to the message that holds them.
func (t *Turns) Share(parts ...jsontree.Node) { t.shared = append(t.shared, parts...) }

// Add adds messages that stand alone.
func (t *Turns) Add(messages ...jsontree.Node) {
	if len(t.shared) > 0 {
		t.messages = append(t.messages, jsontree.Object("role", jsontree.String("user")).With(t.PartsKey, jsontree.Array(t.shared...)))
		t.shared = nil
	}
	t.messages = append(t.messages, messages...)
}

// List is the whole history.
func (t *Turns) List() jsontree.Node {
	t.Add()
	return jsontree.Array(t.messages...)
}
