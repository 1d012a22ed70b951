package wire

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Arguments reads a call's arguments, or a streamed piece of them, from a
// reply. Servers send either a JSON value or a string that should hold one.
func Arguments(field json.RawMessage) string {
	var args string
	if json.Unmarshal(field, &args) != nil {
		return string(field)
	}
	return args
}

// Object returns the arguments as a JSON object. Anything else is wrapped in
// one, since servers reject a history that holds it bare.
func (c Call) Object() json.RawMessage {
	if strings.HasPrefix(strings.TrimSpace(c.Args), "{") && json.Valid([]byte(c.Args)) {
		return json.RawMessage(c.Args)
	}
	return fmt.Appendf(nil, `{"invalid_json":%s}`, Quote(c.Args))
}

// Parameters returns the tool's schema, or that of no arguments if it has none.
func (t Tool) Parameters() json.RawMessage {
	if Present(t.Schema) {
		return t.Schema
	}
	return json.RawMessage(`{"type":"object","properties":{}}`)
}

// AssignIDs gives a new id to each call that has none, or one already used in
// calls or in history. Encoders send a call back under the id that it has here.
func AssignIDs(calls []Call, history []Message) {
	if len(calls) == 0 {
		return
	}
	taken := map[string]bool{"": true}
	for _, m := range history {
		for _, c := range m.Calls {
			taken[c.ID] = true
		}
	}
	var unnamed []*Call
	for i := range calls {
		if taken[calls[i].ID] {
			unnamed = append(unnamed, &calls[i])
		}
		taken[calls[i].ID] = true
	}
	n := 0
	for _, c := range unnamed {
		for taken[c.ID] {
			n++
			c.ID = fmt.Sprintf("call%05d", n) // Mistral takes only nine letters and digits
		}
		taken[c.ID] = true
	}
}
