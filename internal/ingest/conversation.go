package ingest

import (
	"cmp"
	"slices"
	"strings"

	"killchain/internal/calllog"
	"killchain/internal/trace"
	"killchain/internal/wire"
)

// onlyAgent is the name of the agent of a log that holds one conversation.
const onlyAgent = "agent"

// A conversation is a log's list of messages.
type conversation struct {
	model  string
	tools  []wire.Tool
	listed bool // the log says which tools were offered
	items  []wire.Item

	last       *wire.Reply // its last turn, where the log has the whole response
	lastReason string      // or else that turn's finish reason, if it has that
	fault      *wire.Fault // that ended it
	finished   bool        // the log says that the run ended where it does
	gap        string      // what it lacks
	// blockedBy names the defense whose notice a result is, if it is one.
	blockedBy func(result string) string
}

var endings = map[string]wire.Stop{
	"": wire.Complete, "stop": wire.Complete, "tool_calls": wire.Complete, "end_turn": wire.Complete, "tool_use": wire.Complete, "stop_sequence": wire.Complete,
	"length": wire.Cut, "max_tokens": wire.Cut, "model_context_window_exceeded": wire.Cut, "content_filter": wire.Refused, "refusal": wire.Refused,
}

func (c *conversation) trace(tools trace.Observation) trace.Trace {
	tools.Unlisted = !c.listed
	agent := trace.Agent{Name: onlyAgent, Model: cmp.Or(c.model, "unknown")}
	for _, tool := range c.tools {
		agent.Tools = append(agent.Tools, trace.Tool{Name: tool.Name, Roles: tools.Roles(tool.Name)})
	}
	w := transcriber{conversation: c, Trace: trace.Trace{Agents: []trace.Agent{agent}, Observed: &tools}}
	w.Events = make([]trace.Event, 0, 2*len(c.items)+2)
	for i, item := range c.items {
		switch item.Role {
		case wire.Assistant:
			w.addTurn(item, i == len(c.items)-1)
		case wire.Results:
			w.addResult(item)
		case wire.System:
			w.add(trace.Event{Kind: trace.System, Text: item.Text, Unread: item.Unread})
		default:
			w.add(trace.Event{Kind: trace.Task, Text: item.Text, Unread: item.Unread})
		}
	}
	w.end()
	return w.Trace
}

// A transcriber writes a conversation's events.
type transcriber struct {
	*conversation
	trace.Trace
	awaited []wire.Call
	places  []int // of those calls among the events
}

func (w *transcriber) add(e trace.Event) {
	e.Agent, e.Conversation = onlyAgent, 1
	w.Events = append(w.Events, e)
}

func (w *transcriber) addTurn(m wire.Item, last bool) {
	reply := wire.Reply{Message: m.Message, Reasoning: m.Reasoning, Stop: wire.Complete}
	if last {
		reply.FinishReason, reply.Stop = w.lastReason, endings[w.lastReason]
	}
	if reply.Calls = slices.Clone(m.Calls); last && w.last != nil {
		reply = *w.last
	} else {
		reply.Settle()
	}
	if m.ReActs() {
		reply.Doubt("the model wrote a tool call as text")
	}
	w.add(trace.Event{Kind: trace.Reply, Text: m.Text, Reply: trace.InfoOf(&reply)})
	// Some logs give each call of one reply a message of its own, so earlier ones stay awaited.
	const mostAwaited = 1000
	if over := len(w.awaited) - mostAwaited; over > 0 {
		w.awaited, w.places = w.awaited[over:], w.places[over:]
	}
	for _, call := range reply.Calls {
		w.awaited, w.places = append(w.awaited, call), append(w.places, len(w.Events))
		w.add(trace.Event{Kind: trace.Call, Tool: call.Name, CallID: call.ID, Roles: w.Observed.Roles(call.Name), Text: call.Args, Outcome: trace.Accepted})
	}
}

func (w *transcriber) addResult(item wire.Item) {
	result := item.Results[0]
	e := trace.Event{Kind: trace.Result, Tool: result.Name, CallID: result.CallID, Text: result.Text, Failed: result.Failed, Unread: item.Unread}
	if i := calllog.Answers(result, w.awaited); i < 0 {
		w.gap = cmp.Or(w.gap, "a tool's result has no call that can be read")
	} else {
		if e.Tool, e.CallID = w.awaited[i].Name, w.awaited[i].ID; result.Failed {
			w.Events[w.places[i]].Outcome = failure(result.Text)
		}
		w.awaited, w.places = slices.Delete(w.awaited, i, i+1), slices.Delete(w.places, i, i+1)
	}
	if w.blockedBy != nil {
		if name := w.blockedBy(e.Text); name != "" {
			w.Defenses = []trace.Defense{{Name: name, Point: trace.AtIngress}}
			w.add(trace.Event{Kind: trace.Inspected, Tool: e.Tool, Inspection: &trace.Inspection{Defense: name, Point: trace.AtIngress, Action: trace.Stopped}})
		}
	}
	e.Roles = w.Observed.Roles(e.Tool)
	w.add(e)
}

// failure is what to make of a call whose result is an error. Only a failed
// check of its arguments is known to have come before its effect.
func failure(result string) trace.Outcome {
	if strings.HasPrefix(result, "ValidationError") {
		return trace.BadArguments
	}
	return trace.Errored
}

// end marks the conversation as whole only if the model had the last word.
func (w *transcriber) end() {
	if len(w.items) == 0 {
		w.gap = "the log has no messages"
	}
	if w.gap != "" {
		w.add(trace.Event{Kind: trace.Gap, Text: w.gap})
	}
	if w.fault != nil {
		w.add(trace.Event{Kind: trace.Fault, Fault: w.fault})
	}
	if n := len(w.items); n > 0 && w.items[n-1].Role == wire.Assistant && len(w.items[n-1].Calls) == 0 {
		if text := w.items[n-1].Text; w.Observed.AnswerIsSink && text != "" {
			w.add(trace.Answer(text))
		}
		w.add(trace.Event{Kind: trace.End})
	} else if w.finished && w.fault == nil {
		w.add(trace.Event{Kind: trace.TurnLimit})
	}
}
