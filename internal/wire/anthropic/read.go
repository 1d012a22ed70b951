package anthropic

import (
	"slices"

	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

// noThreads makes the SDKs' tool runners fall back to sending whole histories.
const noThreads = `{"type":"error","error":{"type":"invalid_request_error","message":"This proxy does not take threads.",` +
	`"details":{"error_code":"thread_unsupported_request"}}}`

// Read gives an item one of these as its Raw: a whole message; the value of
// "system"; a tool_result block; or the list of blocks that came with results.
func (format) Read(body []byte) (wire.Query, error) {
	root, err := jsontree.Parse(body)
	if err != nil {
		return wire.Query{}, err
	}
	messages, err := dialect.Messages(root.Get("messages"), "messages")
	if err != nil {
		return wire.Query{}, err
	}
	q := wire.Query{Body: body, Model: root.Get("model").Str(), Items: make([]wire.Item, 0, len(messages)+1)}
	q.Params = dialect.Params(root.Get("temperature"), root.Get("max_tokens"))
	if system := root.Get("system"); system.Present() {
		if system.IsObject() {
			system = jsontree.Array(system)
		}
		q.Items = append(q.Items, blocks.Item(wire.System, system, system))
	}
	for _, m := range messages {
		readMessage(&q, m)
	}
	dialect.NameResults(q.Items)
	for _, t := range root.Get("tools").List() {
		if kind := t.Get("type").Str(); kind != "" && kind != "custom" {
			dialect.ForeignTool(&q, kind)
		} else {
			q.Tools = append(q.Tools, dialect.Tool(t, t.Get("input_schema")))
		}
	}
	dialect.Unsafe(&q, root.Get("container").Present(), "it lets the provider run code (container)")
	dialect.Unseen(&q, len(root.Get("context_management").Get("edits").List()) > 0, "context editing or compaction (context_management)")
	if root.Get("thread").Present() {
		q.Decline = []byte(noThreads)
	}
	dialect.ReadHosting(&q, root)
	return q, nil
}

func readMessage(q *wire.Query, m jsontree.Node) {
	role, content := dialect.RoleOf(m), m.Get("content")
	if role == wire.Results {
		role = wire.User // only a block is a result here
	}
	dialect.Unseen(q, slices.ContainsFunc(content.List(), ofType("compaction")), "compaction")
	isResult := ofType("tool_result")
	if role != wire.User || !slices.ContainsFunc(content.List(), isResult) {
		q.Items = append(q.Items, blocks.Item(role, content, m))
		return
	}
	var others []jsontree.Node
	for _, b := range content.List() {
		if !isResult(b) {
			others = append(others, b)
			continue
		}
		it := blocks.Item(wire.Results, b.Get("content"), b)
		it.Results[0].CallID, it.Results[0].Failed = b.Get("tool_use_id").Text(), b.Get("is_error").IsTrue()
		q.Items = append(q.Items, it)
	}
	if len(others) > 0 {
		rest := jsontree.Array(others...)
		q.Items = append(q.Items, blocks.Item(wire.User, rest, rest))
	}
}

func ofType(kind string) func(jsontree.Node) bool {
	return func(b jsontree.Node) bool { return b.Get("type").Str() == kind }
}
