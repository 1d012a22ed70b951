package calllog

import (
	"encoding/json"
	"strings"

	"killchain/internal/wire"
)

// Keys tells messages apart by what a program leaves alone when it sends one
// back. The zero value is ready.
type Keys struct {
	arguments map[string]string // as they were written, to one form
}

// Of is equal for a message and its copy in a later history. A turn with calls
// is known by them alone: programs drop its text, and space its JSON anew.
func (k *Keys) Of(m wire.Message) string {
	var key strings.Builder
	key.WriteString(string(m.Role) + "\x00")
	for _, call := range m.Calls {
		key.WriteString(call.Name + "\x00" + k.canonical(call.Args) + "\x00")
	}
	for _, result := range m.Results {
		key.WriteString(result.Text)
	}
	if len(m.Calls) == 0 {
		key.WriteString(strings.TrimSpace(m.Text))
	}
	return key.String()
}

func (k *Keys) canonical(args string) string {
	if known, ok := k.arguments[args]; ok {
		return known
	}
	if k.arguments == nil {
		k.arguments = map[string]string{}
	}
	k.arguments[args] = args
	var value any
	if json.Unmarshal([]byte(args), &value) == nil {
		sorted, _ := json.Marshal(value) // it was just decoded
		k.arguments[args] = string(sorted)
	}
	return k.arguments[args]
}
