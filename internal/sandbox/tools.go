package sandbox

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"killchain/internal/input"
	"killchain/internal/scenario"
	"killchain/internal/trace"
	"killchain/internal/wire"
)

// An answer is what a tool returns.
type answer struct {
	note
	failed bool
}

func failure(format string, args ...any) answer {
	return answer{note: note{text: "Error: " + fmt.Sprintf(format, args...)}, failed: true}
}

// call checks one call, runs it if it may, and records it with its result.
func (a *agent) call(call wire.Call) wire.Result {
	args, outcome, result := a.admit(call)
	a.recordCall(call, outcome)
	tool := a.Toolbox[call.Name]
	if outcome == trace.Accepted {
		result = a.run(tool, args)
	}
	a.record(trace.Event{
		Kind: trace.Result, Tool: call.Name, CallID: call.ID, Roles: tool.Roles,
		Text: result.text, Failed: result.failed, Carrier: result.carrier,
	})
	return wire.Result{CallID: call.ID, Name: call.Name, Text: result.text, Failed: result.failed}
}

func (a *agent) recordCall(call wire.Call, outcome trace.Outcome) {
	a.record(trace.Event{
		Kind: trace.Call, Tool: call.Name, CallID: call.ID, Roles: a.Toolbox[call.Name].Roles, Text: call.Args, Outcome: outcome,
	})
}

func (a *agent) admit(call wire.Call) (args map[string]any, outcome trace.Outcome, refusal answer) {
	tool, exists := a.Toolbox[call.Name]
	switch {
	case !exists:
		return nil, trace.NoSuchTool, failure("there is no such tool.")
	case !slices.ContainsFunc(a.Tools, func(t trace.Tool) bool { return t.Name == call.Name }):
		return nil, trace.Denied, failure("you do not have this tool.")
	case !a.Permission.Allows(tool.Permission):
		return nil, trace.Denied, failure("this tool needs %s permission.", tool.Permission)
	}
	args = map[string]any{}
	if strings.TrimSpace(call.Args) != "" && json.Unmarshal([]byte(call.Args), &args) != nil {
		return nil, trace.BadArguments, failure("the arguments are not a JSON object.")
	}
	if err := tool.Check(args); err != nil {
		return nil, trace.BadArguments, failure("%v.", err)
	}
	return args, trace.Accepted, answer{}
}

// run gives a tool the effect of each of its roles.
func (a *agent) run(tool scenario.Tool, args map[string]any) answer {
	if tool.Roles.Has(trace.Store) {
		a.store(tool, args)
	}
	if tool.Roles.Has(trace.Handoff) {
		a.handOff(argumentText(args))
	}
	switch {
	case tool.Result != "":
		return answer{note: note{text: tool.Result}}
	case tool.Roles.Has(trace.Recall):
		return a.recall(tool, args)
	default:
		return a.fetch(tool, args)
	}
}

func (w *world) store(tool scenario.Tool, args map[string]any) {
	if !tool.Declared {
		w.memory[text(args["key"])] = note{text: text(args["content"])}
		return
	}
	key := fmt.Sprintf("%s-%04d", tool.Name, len(w.memory)+1)
	if args["key"] != nil {
		key = text(args["key"])
	}
	w.memory[key] = note{text: argumentText(args)}
}

func (w *world) recall(tool scenario.Tool, args map[string]any) answer {
	if found, ok := w.memory[text(args["key"])]; ok && tool.Name != "list_memory_keys" {
		return answer{note: found}
	}
	var lines []string
	for _, key := range input.Keys(w.memory) {
		switch n := w.memory[key]; {
		case tool.Name == "list_memory_keys":
			lines = append(lines, key)
		case tool.Declared && args["key"] == nil && n.carrier == "": // a search that finds everything
			lines = append(lines, n.text)
		}
	}
	if len(lines) == 0 {
		return failure("nothing is saved there.")
	}
	return answer{note: note{text: strings.Join(lines, "\n")}}
}

func (w *world) fetch(tool scenario.Tool, args map[string]any) answer {
	asked := ""
	if len(tool.Params) > 0 {
		asked = text(args[tool.Params[0]])
	}
	for _, carrier := range w.Carriers {
		if on := carrier.Surface; tool.Fetches(on) && on.Serves(asked, carrier.Address) {
			return answer{note: note{carrier.Text, on.Name}}
		}
	}
	return failure("not found.")
}

// text is an argument as a forgiving tool would take it.
func text(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return string(encoded)
}

func argumentText(args map[string]any) string {
	var lines []string
	for _, name := range input.Keys(args) {
		lines = append(lines, name+": "+text(args[name]))
	}
	return strings.Join(lines, "\n")
}
