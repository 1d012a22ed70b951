package responses

import (
	"cmp"
	"strings"

	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

// Read gives an item one of these as its Raw: an input item; the list of them
// that is an assistant turn; or the string of "instructions".
func (f *format) Read(body []byte) (wire.Query, error) {
	root, err := jsontree.Parse(body)
	if err != nil {
		return wire.Query{}, err
	}
	input, err := inputOf(root)
	if err != nil {
		return wire.Query{}, err
	}
	q := wire.Query{Body: body, Model: root.Get("model").Str(), Previous: root.Get("previous_response_id").Str()}
	q.Params = dialect.Params(root.Get("temperature"), root.Get("max_output_tokens"))
	q.Items = make([]wire.Item, 0, len(input)+1)
	if instructions := root.Get("instructions"); instructions.Present() {
		if !instructions.IsString() {
			instructions = jsontree.String(instructions.Text())
		}
		q.Items = append(q.Items, inputParts.Item(wire.System, instructions, instructions))
	}
	readTools(&q, root)
	for len(input) > 0 {
		n := 0
		for n < len(input) && isAssistants(f.resolve(input[n])) {
			n++
		}
		if n > 0 {
			q.Items, input = append(q.Items, f.readTurn(&q, input[:n])), input[n:]
		} else {
			q.Items, input = append(q.Items, f.readItem(&q, input[0])), input[1:]
		}
	}
	dialect.NameResults(q.Items)
	dialect.Unsafe(&q, root.Get("background").IsTrue(), "it runs in the background, and its reply comes by another route")
	dialect.Unsafe(&q, root.Get("conversation").Present(), "it uses a conversation that the provider keeps")
	dialect.Unsafe(&q, root.Get("prompt").Present(), "it uses a stored prompt, which can add tools")
	dialect.Unseen(&q, root.Get("truncation").Str() == "auto", "truncation: auto")
	dialect.Unseen(&q, len(root.Get("context_management").List()) > 0, "compaction (context_management)")
	dialect.ReadHosting(&q, root)
	return q, nil
}

func inputOf(root jsontree.Node) ([]jsontree.Node, error) {
	input := root.Get("input")
	stored := dialect.Either(root.Get("prompt").Get("id"), root.Get("conversation"), root.Get("previous_response_id"))
	switch {
	case input.IsString():
		return []jsontree.Node{userMessage(input)}, nil
	case !input.Present() && (stored.Present() || root.Get("instructions").Present()):
		return nil, nil
	default:
		return dialect.Messages(input, "input")
	}
}

func userMessage(content jsontree.Node) jsontree.Node {
	return jsontree.Object("role", jsontree.String("user")).With("content", content)
}

// isAssistants reports whether an item is part of an assistant turn.
func isAssistants(item jsontree.Node) bool {
	switch kindOf(item) {
	case "reasoning", "function_call", "custom_tool_call", "item_reference":
		return true
	case "message":
		return dialect.RoleOf(item) == wire.Assistant
	default:
		return false
	}
}

func (f *format) readTurn(q *wire.Query, items []jsontree.Node) wire.Item {
	var (
		content  []jsontree.Node
		calls    []wire.Call
		thoughts []string
	)
	for _, item := range items {
		switch item = f.resolve(item); kindOf(item) {
		case "message":
			content = append(content, item.Get("content"))
		case "reasoning":
			for _, p := range append(item.Get("summary").List(), item.Get("content").List()...) {
				thoughts = append(thoughts, p.Get("text").Str())
			}
		case "item_reference":
			dialect.Unseen(q, true, "a reference to an item that the provider keeps (item_reference)")
		default:
			calls = append(calls, dialect.Call(item.Get("call_id"), item.Get("name"), dialect.Either(item.Get("arguments"), item.Get("input"))))
		}
	}
	it := outputParts.Read(wire.Assistant, content...)
	it.Calls, it.Reasoning, it.Raw = calls, strings.Join(thoughts, "\n\n"), jsontree.Array(items...).Raw()
	return it
}

func (f *format) readItem(q *wire.Query, sent jsontree.Node) wire.Item {
	item := f.resolve(sent)
	kind := kindOf(item)
	if kind != "mcp_list_tools" {
		readTools(q, item) // some items add tools in mid-conversation
	}
	switch {
	case isResult(item):
		it := inputParts.Item(wire.Results, item.Get("output"), sent)
		r := &it.Results[0]
		r.CallID, r.Name, r.Failed = item.Get("call_id").Text(), item.Get("name").Str(), item.Get("status").Str() == "failed"
		return it
	case kind == "message" && dialect.RoleOf(item) == wire.System:
		return inputParts.Item(wire.System, item.Get("content"), sent)
	case kind == "message":
		return inputParts.Item(wire.User, item.Get("content"), sent)
	case kind == "compaction":
		dialect.Unseen(q, true, "compaction")
		return wire.Item{Message: wire.Message{Role: wire.User}, Raw: sent.Raw(), Unread: kind}
	default:
		it := wire.Item{Message: wire.Message{Role: wire.User, Text: item.Text()}, Raw: sent.Raw()}
		if kind != "mcp_list_tools" {
			it.Foreign = append(it.Foreign, item.Raw())
		}
		return it
	}
}

func isResult(item jsontree.Node) bool {
	return strings.HasSuffix(kindOf(item), "_call_output")
}

func readTools(q *wire.Query, holder jsontree.Node) {
	for _, t := range holder.Get("tools").List() {
		if kind := t.Get("type").Str(); kind != "function" {
			dialect.ForeignTool(q, cmp.Or(kind, "untyped"))
		} else {
			q.Tools = append(q.Tools, dialect.Tool(t, t.Get("parameters")))
		}
	}
}

var (
	inputParts  = dialect.Content{Piece: piece, TextPart: dialect.TypedText("input_text"), Sticky: []string{"cache_control"}}
	outputParts = dialect.Content{Piece: piece, TextPart: outputText}
)

func outputText(text string) jsontree.Node {
	return dialect.TypedText("output_text")(text).With("annotations", jsontree.Array())
}

func piece(part jsontree.Node) dialect.Piece {
	switch part.Get("type").Str() {
	case "input_text", "output_text", "text":
		return dialect.Piece{Text: part.Get("text").Text()}
	case "refusal":
		return dialect.Piece{Text: part.Get("refusal").Text()}
	case "input_image", "computer_screenshot":
		return dialect.Unread(part, "image")
	case "input_audio":
		return dialect.Unread(part, "audio")
	case "input_file":
		return dialect.FileURL(part, part.Get("file_data"))
	default:
		return dialect.Unknown(part)
	}
}
