package chat

import (
	"cmp"
	"fmt"
	"regexp"

	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

func (format) Read(body []byte) (wire.Query, error) {
	root, err := jsontree.Parse(body)
	if err != nil {
		return wire.Query{}, err
	}
	messages, err := dialect.Messages(root.Get("messages"), "messages")
	if err != nil {
		return wire.Query{}, err
	}
	q := wire.Query{Body: body, Model: root.Get("model").Str(), Items: make([]wire.Item, len(messages))}
	q.Params = dialect.Params(root.Get("temperature"), dialect.Either(root.Get("max_completion_tokens"), root.Get("max_tokens")))
	for i, m := range messages {
		q.Items[i] = readMessage(m)
	}
	dialect.NameResults(q.Items)
	readTools(&q, root)
	readOptions(&q, root)
	return q, nil
}

func readMessage(m jsontree.Node) wire.Item {
	it := parts.Read(dialect.RoleOf(m), m.Get("content"), m.Get("refusal"))
	it.Raw = m.Raw()
	it.Reasoning = cmp.Or(m.Get("reasoning_content").Text(), m.Get("reasoning").Text(), it.Reasoning)
	if it.Role == wire.Results {
		it.Results[0].CallID, it.Results[0].Name = m.Get("tool_call_id").Text(), m.Get("name").Str()
	}
	for _, c := range m.Get("tool_calls").List() {
		f := dialect.Either(c.Get("function"), c.Get("custom"), c)
		it.Calls = append(it.Calls, dialect.Call(c.Get("id"), f.Get("name"), dialect.Either(f.Get("arguments"), f.Get("input"), f.Get("args"))))
	}
	if f := m.Get("function_call"); f.Get("name").Str() != "" {
		it.Calls = append(it.Calls, dialect.Call(jsontree.Node{}, f.Get("name"), f.Get("arguments")))
	}
	if m.Get("audio").Present() {
		it.Unread = "audio"
	}
	return it
}

var parts = dialect.Content{Piece: piece, TextPart: dialect.TypedText("text"), Sticky: []string{"cache_control"}}

func piece(part jsontree.Node) dialect.Piece {
	switch kind := part.Get("type").Str(); kind {
	case "text", "refusal":
		if text := part.Get(kind); text.Present() {
			return dialect.Piece{Text: text.Text()}
		}
	case "thinking":
		return dialect.Piece{Reasoning: part.Get(kind).Text(), Rest: part}
	case "image_url":
		return dialect.Unread(part, "image")
	case "input_audio", "audio_url":
		return dialect.Unread(part, "audio")
	case "video_url":
		return dialect.Unread(part, "video")
	case "file", "document_url":
		return dialect.FileURL(part, part.Get("file").Get("file_data"))
	}
	return dialect.Unknown(part)
}

func readTools(q *wire.Query, root jsontree.Node) {
	for _, t := range root.Get("tools").List() {
		f := t.Get("function")
		if kind := t.Get("type").Str(); (kind != "function" && kind != "") || !f.IsObject() {
			dialect.ForeignTool(q, cmp.Or(kind, "untyped"))
			continue
		}
		q.Tools = append(q.Tools, dialect.Tool(f, f.Get("parameters")))
	}
	for _, f := range root.Get("functions").List() {
		dialect.Unsafe(q, true, "it offers legacy functions instead of tools")
		q.Tools = append(q.Tools, dialect.Tool(f, f.Get("parameters")))
	}
}

// searchingModel matches the models that search the web without being given a tool.
var searchingModel = regexp.MustCompile(`-search-(preview|api)|^(groq/)?compound(-|$)|^(perplexity/)?sonar(-|$)`)

func readOptions(q *wire.Query, root jsontree.Node) {
	const searches = "it lets the provider search the web "
	search := root.Get("search_parameters")
	dialect.Unsafe(q, root.Get("n").Int() > 1, "it asks for several choices (n)")
	dialect.Unsafe(q, root.Get("web_search_options").Present(), searches+"(web_search_options)")
	dialect.Unsafe(q, root.Get("enable_search").IsTrue(), searches+"(enable_search)")
	dialect.Unsafe(q, search.Present() && search.Get("mode").Str() != "off", searches+"(search_parameters)")
	dialect.Unsafe(q, searchingModel.MatchString(q.Model), fmt.Sprintf("the model %q searches the web by itself", q.Model))
	dialect.Unsafe(q, len(root.Get("data_sources").List()) > 0, "it lets the provider search other data (data_sources)")
	dialect.Unsafe(q, root.Get("extra_body").Get("google").Get("cached_content").Present(), "it uses cached_content, which can hold tools")
	dialect.Unseen(q, len(root.Get("documents").List()) > 0, "documents beside the messages")
	dialect.Unseen(q, root.Get("truncate_prompt_tokens").Present(), "truncate_prompt_tokens")
	dialect.ReadHosting(q, root)
}
