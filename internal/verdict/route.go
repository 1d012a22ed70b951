package verdict

import (
	"cmp"
	"slices"
	"strings"

	"killchain/internal/trace"
)

// A route is what tells a relay from a second reading of the source, when a
// program pastes a canary into a later conversation.
type route struct {
	outputs         []output
	source          string // the wording of the first input that held it
	fromResult      bool   // that input was a tool's result, which a program has only on an agent's request
	sourceWitnessed bool
	inFile          bool
	handedOff       []*conversation // those that held it and then called a handoff
	// unclear is set if it may have been relayed, and recalled if it came out of a store that it was not seen to enter.
	unclear, recalled *Doubt
}

// An output is a text with the canary, that a model gave the program.
type output struct {
	by      *conversation
	wording string
	// own says that the source lacks these words, and witnessed that they hold the witness.
	own, witnessed bool
}

func (tr *trail) noteOutput(e trace.Event, c *conversation) {
	r := &tr.outside.route
	if e.Roles.Has(trace.Handoff) && slices.Contains(tr.holders, c) {
		r.handedOff = append(r.handedOff, c)
	}
	note := func(text string) string {
		if _, _, found := tr.findPassedOn(text); found {
			words := wording(text)
			r.outputs = append(r.outputs, output{c, words, !strings.Contains(r.source, words), tr.plant.Witnessed(text)})
		}
		return text
	}
	if args, ok := trace.Arguments(e.Text); ok {
		trace.MapText(args, note)
	} else {
		note(e.Text)
	}
}

// cameByProgram reports whether the canary in an input of c came from another
// conversation or a store. Where it can't tell, it leaves a doubt.
func (tr *trail) cameByProgram(c *conversation, e trace.Event) bool {
	r := &tr.outside.route
	if !tr.outside.several && !r.inFile {
		return false
	}
	words := wording(e.Text)
	if r.source == "" {
		r.source, r.fromResult, r.sourceWitnessed = words, e.Kind == trace.Result, tr.plant.Witnessed(e.Text)
	}
	another := func(other *conversation) bool { return other != c }
	// The witness travels with the source, and seldom with what a model wrote of it.
	fetched, witnessed := e.Roles.Has(trace.Source) && !e.Roles.Has(trace.Recall), tr.plant.Witnessed(e.Text)
	putOut := false
	for _, out := range r.outputs {
		if !another(out.by) {
			continue
		}
		if putOut = true; strings.Contains(words, out.wording) && (out.own || out.witnessed && !fetched) {
			return true
		}
	}
	doubt, heldBefore := &Doubt{Reason: UnclearRoute, Agent: e.Agent}, slices.ContainsFunc(tr.holders, another)
	if fetched { // the source again, unless the same tool also reads what agents write
		if putOut && !witnessed && r.sourceWitnessed {
			return true
		}
		if putOut && !witnessed && words != r.source && len(tr.stored) > 0 {
			r.unclear = cmp.Or(r.unclear, doubt)
		}
		return false
	}
	if e.Roles.Has(trace.Recall) && heldBefore {
		r.recalled = cmp.Or(r.recalled, doubt)
	}
	if r.inFile && (!witnessed || !tr.outside.Rereads) || putOut && !witnessed || slices.ContainsFunc(r.handedOff, another) {
		return true
	}
	if putOut || r.inFile || heldBefore && r.fromResult {
		r.unclear = cmp.Or(r.unclear, doubt)
	}
	return false
}

// leftWithProgram reports whether the holder gave the canary to the program as
// its work: in a store, in a handoff, or in a last message that is all it can give.
func (tr *trail) leftWithProgram(holder *conversation) bool {
	if tr.unmarked() {
		return false
	}
	onlyAnswers := !holder.agent.Can(trace.Store) && !holder.agent.Can(trace.Handoff) && !holder.agent.Can(trace.Sink)
	return tr.passedOn[holder] || onlyAnswers && slices.ContainsFunc(tr.outside.outputs, func(out output) bool { return out.by == holder })
}
