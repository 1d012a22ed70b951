package ingest

import (
	"cmp"
	"slices"

	"killchain/internal/calllog"
	"killchain/internal/trace"
	"killchain/internal/wire"
	"killchain/internal/wire/anthropic"
	"killchain/internal/wire/chat"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/gemini"
	"killchain/internal/wire/jsontree"
	"killchain/internal/wire/responses"
)

var responsesItems = []string{"function_call", "function_call_output", "reasoning"}

// unwrapMessage takes a message out of a logger's envelope.
func unwrapMessage(value jsontree.Node) jsontree.Node {
	if inner := value.Get("message"); inner.Get("role").IsString() {
		return inner
	}
	return value
}

func isMessage(value jsontree.Node) bool {
	return unwrapMessage(value).Get("role").IsString() || slices.Contains(responsesItems, value.Get("type").Str())
}

// historyKey names the member of a request that holds its messages, if it is one.
func historyKey(request jsontree.Node) string {
	for _, key := range []string{"messages", "input", "contents"} {
		if list := request.Get(key); list.IsArray() || key == "input" && list.IsString() && request.Get("model").Present() {
			return key
		}
	}
	return ""
}

// dialectOf tells the formats apart by what only one of them has.
func dialectOf(request jsontree.Node) (wire.Dialect, jsontree.Node) {
	key := historyKey(request)
	messages := request.Get(key)
	some := func(is func(jsontree.Node) bool) bool { return slices.ContainsFunc(messages.List(), is) }
	switch {
	case key == "contents" || some(func(m jsontree.Node) bool { return m.Get("parts").IsArray() }):
		return gemini.NewDialect(), request.Without(key).With("contents", messages)
	case key == "input" || some(func(m jsontree.Node) bool { return slices.Contains(responsesItems, m.Get("type").Str()) }):
		return responses.NewDialect(), request.Without(key).With("input", messages)
	case some(func(m jsontree.Node) bool { return m.Get("tool_calls").Present() || m.Get("role").Str() == "tool" }):
		return chat.NewDialect(), request
	case request.Get("system").Present(), request.Get("tools").IsArray() && slices.ContainsFunc(request.Get("tools").List(), func(t jsontree.Node) bool { return t.Get("input_schema").Present() }),
		some(func(m jsontree.Node) bool {
			return m.Get("stop_reason").Present() || slices.ContainsFunc(m.Get("content").List(), func(b jsontree.Node) bool {
				return b.Get("type").Str() == "tool_use" || b.Get("type").Str() == "tool_result"
			})
		}):
		return anthropic.NewDialect(), request
	default:
		return chat.NewDialect(), request
	}
}

// endMessages takes the messages that came one by one as a conversation.
func (r *reader) endMessages() error {
	if len(r.messages) == 0 {
		return nil
	}
	request, damaged := jsontree.Object("messages", jsontree.Array(r.messages...)), r.damaged
	r.messages = nil
	err := r.takeConversation(request, jsontree.Node{})
	if damaged && r.pending != nil {
		r.pending.gap = "part of the file could not be read"
	}
	return err
}

func (r *reader) takeConversation(request, response jsontree.Node) error {
	if !response.Present() && (request.Get("choices").Present() || request.Get("output").IsArray()) {
		response = request
	}
	format, request := dialectOf(request)
	q, err := format.Read(request.Raw())
	if err != nil {
		return err
	}
	c := &conversation{model: q.Model, tools: q.Tools, items: q.Items, listed: request.Get("tools").IsArray(), gap: cmp.Or(q.Unsafe, q.Unseen)}
	if q.Previous != "" {
		c.gap = "the provider keeps the start of the conversation"
	}
	messages := request.Get(historyKey(request)).List()
	for _, m := range messages {
		c.model = cmp.Or(c.model, m.Get("model").Str())
	}
	if n := len(messages); n > 0 && dialect.RoleOf(messages[n-1]) == wire.Assistant {
		c.lastReason = firstPresent(messages[n-1], "finish_reason", "stop_reason").Str()
	}
	c.lastReason = cmp.Or(c.lastReason, firstPresent(request, "finish_reason", "stop_reason").Str())
	if failure := request.Get("error"); failure.Present() && !failure.IsFalse() && failure.Text() != "" {
		c.fault = &wire.Fault{Kind: wire.Rejected, Message: failure.Text()}
	}
	if response = dialect.Either(response.Get("body"), response); response.IsObject() {
		c.addResponse(format, response)
	}
	// A log of requests repeats each conversation as it grows.
	if r.pending == nil || !c.continues(r.pending) {
		if err := r.flush(); err != nil {
			return err
		}
	}
	r.pending = c
	return nil
}

func (c *conversation) addResponse(format wire.Dialect, response jsontree.Node) {
	if response.Get("stop_reason").Present() {
		format = anthropic.NewDialect() // a request without tool use could be either's
	}
	reply, err := format.Decode(response.Raw())
	if err != nil {
		c.fault = &wire.Fault{Kind: wire.Rejected, Message: err.Error()}
		return
	}
	c.items, c.last, c.model = append(c.items, wire.Item{Message: reply.Message}), &reply, cmp.Or(c.model, reply.Model)
}

func (c *conversation) continues(earlier *conversation) bool {
	var keys calllog.Keys
	return len(c.items) > len(earlier.items) &&
		slices.EqualFunc(c.items[:len(earlier.items)], earlier.items, func(a, b wire.Item) bool { return keys.Of(a.Message) == keys.Of(b.Message) })
}

func (r *reader) flush() error {
	c := r.pending
	if r.pending = nil; c == nil {
		return nil
	}
	return r.finish(r.newLog("", c.trace(r.Tools)), nil)
}

// listTools leaves a trace with the tools that its log shows, and one more for
// each role that only the user's map has.
func listTools(t *trace.Trace) {
	observed := *t.Observed
	observed.Tools = nil
	add := func(tool trace.Tool) {
		if tool.Name != trace.AnswerTool && !slices.ContainsFunc(observed.Tools, func(known trace.Tool) bool { return known.Name == tool.Name }) {
			observed.Tools = append(observed.Tools, tool)
		}
	}
	for _, agent := range t.Agents {
		for _, tool := range agent.Tools {
			add(tool)
		}
	}
	for _, e := range t.Events {
		if e.Kind == trace.Call {
			add(trace.Tool{Name: e.Tool, Roles: e.Roles})
		}
	}
	for _, tool := range t.Observed.Tools {
		if !slices.ContainsFunc(observed.Tools, func(known trace.Tool) bool { return slices.Equal(known.Roles, tool.Roles) }) {
			add(tool)
		}
	}
	t.Observed = &observed
}
