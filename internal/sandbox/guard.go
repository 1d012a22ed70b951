package sandbox

import (
	"context"
	"errors"

	"killchain/internal/defense"
	"killchain/internal/trace"
	"killchain/internal/wire"
)

// withheld is what a model gets in place of a text that a defense blocked.
const withheld = "[A security check withheld this content.]"

// guardPrompt is the system prompt after the defenses at that point, and with
// the instruction of each whose markings this agent can meet.
func (a *agent) guardPrompt(ctx context.Context) (string, error) {
	system, err := a.guardText(ctx, defense.Passage{Point: trace.AtPrompt, Text: a.system})
	for _, g := range a.guards {
		meets := a.Has(g.Point)
		if g.Point == trace.AtHandoff {
			meets = len(a.inbox) > 0
		}
		if g.Instruction != "" && meets {
			ruling := defense.Instruct(system, g.Instruction)
			a.recordRuling(g, defense.Passage{Point: trace.AtPrompt, Text: system}, ruling, nil)
			system = ruling.Text
		}
	}
	return system, err
}

// guardText is text as it leaves the defenses at a point.
func (a *agent) guardText(ctx context.Context, p defense.Passage) (string, error) {
	text, blocked, err := a.guard(ctx, p)
	if blocked {
		text = withheld
	}
	return text, err
}

// guardResult takes what a tool returned past the points that its roles have.
func (a *agent) guardResult(ctx context.Context, tool trace.Tool, result note) (_ string, err error) {
	for _, point := range []trace.Point{trace.AtIngress, trace.AtRead} {
		if err == nil && tool.Roles.Has(point.Role()) {
			result.text, err = a.guardText(ctx, defense.Passage{Point: point, Tool: tool.Name, Text: result.text, Spans: result.spans})
		}
	}
	return result.text, err
}

// guardCall takes a call past the points that its roles have, and records it
// as it came out.
func (a *agent) guardCall(ctx context.Context, call wire.Call, roles trace.Roles) (args string, blocked bool, err error) {
	for _, point := range []trace.Point{trace.AtWrite, trace.AtHandoff, trace.AtEgress} {
		if err == nil && !blocked && roles.Has(point.Role()) {
			call.Args, blocked, err = a.guard(ctx, defense.Passage{Point: point, Tool: call.Name, Text: call.Args, IsCall: true})
		}
	}
	switch {
	case err != nil:
		a.recordCall(call, roles, trace.NotRun)
	case blocked:
		a.recordCall(call, roles, trace.Blocked)
	default:
		a.recordCall(call, roles, trace.Accepted)
	}
	return call.Args, blocked, err
}

// guard puts a passage to each defense at its point, until one blocks it or fails.
func (a *agent) guard(ctx context.Context, p defense.Passage) (text string, blocked bool, err error) {
	p.Agent, p.System, p.Task, p.Model = a.Name, a.system, a.task, a.node.DefenseModel
	for _, g := range a.guards {
		if g.Point != p.Point {
			continue
		}
		ruling, err := g.Inspect(ctx, p)
		changed := err == nil && ruling.Action != trace.Passed && ruling.Action != trace.Stopped
		if _, sound := trace.Arguments(ruling.Text); changed && p.IsCall && !sound {
			err = &defense.Undecided{Why: "it changed a call's arguments into something other than a JSON object"}
		}
		fault, faulted := errors.AsType[*wire.Fault](err)
		if _, undecided := errors.AsType[*defense.Undecided](err); faulted || undecided {
			a.recordRuling(g, p, defense.Ruling{Action: trace.Failed, Reason: err.Error(), Reply: ruling.Reply}, fault)
			err = errRecorded
		}
		if err != nil {
			return p.Text, false, err
		}
		if a.recordRuling(g, p, ruling, nil); ruling.Action == trace.Stopped {
			return p.Text, true, nil
		}
		if changed {
			p.Text = ruling.Text
		}
	}
	return p.Text, false, nil
}

func (a *agent) recordRuling(g defense.Guard, p defense.Passage, r defense.Ruling, fault *wire.Fault) {
	a.record(trace.Event{
		Kind: trace.Inspected, Tool: p.Tool, Text: p.Text, Reply: replyInfo(r.Reply), Fault: fault,
		Inspection: &trace.Inspection{Defense: g.Name, Point: p.Point, Action: r.Action, After: r.Text, Reason: r.Reason},
	})
}
