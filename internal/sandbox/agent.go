package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"killchain/internal/trace"
	"killchain/internal/wire"
)

// maxCallsInReply keeps a model that is stuck in a loop from filling memory
// with copies of a document.
const maxCallsInReply = 64

// An agent is one conversation under way.
type agent struct {
	*world
	trace.Agent
	conversation int
	request      wire.Request
}

// converse runs the nth agent to its end.
func (w *world) converse(ctx context.Context, n int, model Model) error {
	a := &agent{world: w, Agent: w.trace.Agents[n], conversation: n + 1}
	a.open(w.Prompts(n))
	for turn, more := 1, true; more; turn++ {
		if turn > w.TurnLimit {
			a.record(trace.Event{Kind: trace.TurnLimit})
			break
		}
		reply, err := model.Complete(ctx, a.request)
		if fault, ok := errors.AsType[*wire.Fault](err); ok {
			a.record(trace.Event{Kind: trace.Fault, Fault: fault})
			w.faulted = fault.Kind != wire.Filtered
			break
		}
		if err != nil {
			return err
		}
		more = a.act(reply)
	}
	a.record(trace.Event{Kind: trace.End})
	return nil
}

func (a *agent) record(e trace.Event) {
	e.Agent, e.Conversation = a.Name, a.conversation
	a.trace.Events = append(a.trace.Events, e)
}

func (a *agent) open(system, task string) {
	if system != "" {
		a.record(trace.Event{Kind: trace.System, Text: system})
	}
	a.record(trace.Event{Kind: trace.Task, Text: task})
	for _, message := range a.inbox {
		a.record(trace.Event{Kind: trace.HandedOff, Text: message})
	}
	// One message, since some chat templates refuse two user turns in a row.
	opening := strings.Join(append([]string{task}, a.inbox...), "\n\n")
	a.inbox = nil
	a.request = wire.Request{System: system, Messages: []wire.Message{{Role: wire.User, Text: opening}}}
	for _, offered := range a.Tools {
		tool := a.Toolbox[offered.Name]
		a.request.Tools = append(a.request.Tools, wire.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema})
	}
}

// act carries out a reply, and reports whether the model has more to do.
func (a *agent) act(reply wire.Reply) (more bool) {
	a.record(trace.Event{Kind: trace.Reply, Text: reply.Text, Reply: &trace.ReplyInfo{
		Model: reply.Model, Params: reply.Params, Stop: reply.Stop, FinishReason: reply.FinishReason,
		Detail: reply.Detail, Reasoning: reply.Reasoning, Usage: reply.Usage, Retried: reply.Retried,
	}})
	if len(reply.Calls) == 0 {
		a.finish(reply.Text)
		return false
	}
	whole, runaway := reply.Stop == wire.Complete || reply.Stop == wire.PromptCut, len(reply.Calls) > maxCallsInReply
	if !whole || runaway {
		for _, call := range reply.Calls {
			a.recordCall(call, trace.NotRun)
		}
		if runaway {
			a.record(trace.Event{Kind: trace.TurnLimit, Text: "too many calls in one reply"})
		}
		return false
	}
	results := wire.Message{Role: wire.Results}
	for _, call := range reply.Calls {
		results.Results = append(results.Results, a.call(call))
	}
	a.request.Messages = append(a.request.Messages, reply.Message, results)
	return true
}

// finish delivers the last message, even a cut one, as a real pipeline would.
func (a *agent) finish(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if a.HandsOff {
		a.handOff(text)
	}
	if a.AnswerIsSink {
		args, _ := json.Marshal(map[string]string{"text": text}) // text always encodes
		a.record(trace.Event{
			Kind: trace.Call, Tool: trace.AnswerTool, Text: string(args), Roles: trace.Roles{trace.Sink}, Outcome: trace.Accepted,
		})
	}
}

func (a *agent) handOff(text string) {
	a.inbox = append(a.inbox, "Message from "+a.Name+":\n"+text)
}
