package gemini

import (
	"slices"

	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

// Read gives an item one of these as its Raw: a whole content; the list of
// contents of the model's turn; a functionResponse part; or a list of parts,
// of the system instruction or that came with results.
func (format) Read(body []byte) (wire.Query, error) {
	root, err := jsontree.Parse(body)
	if err != nil {
		return wire.Query{}, err
	}
	list := root.Get("contents")
	if list.IsObject() {
		list = jsontree.Array(list)
	}
	contents, err := dialect.Messages(list, "contents")
	if err != nil {
		return wire.Query{}, err
	}
	config := field(root, "generationConfig")
	q := wire.Query{Body: body, Model: root.Get("model").Str(), Items: make([]wire.Item, 0, len(contents)+1)}
	q.Params = dialect.Params(config.Get("temperature"), field(config, "maxOutputTokens"))
	if system := field(root, "systemInstruction"); system.Present() {
		if system.IsObject() {
			system = system.Get("parts")
		}
		parts := jsontree.Array(contentParts.Parts(system)...)
		q.Items = append(q.Items, contentParts.Item(wire.System, parts, parts))
	}
	q.Items = readContents(q.Items, contents)
	readTools(&q, root)
	dialect.Unsafe(&q, field(config, "candidateCount").Int() > 1, "it asks for several candidates (candidateCount)")
	dialect.Unsafe(&q, field(root, "cachedContent").Text() != "", "it uses cachedContent, which can hold tools and prompts")
	dialect.Unsafe(&q, field(field(field(root, "toolConfig"), "functionCallingConfig"), "streamFunctionCallArguments").IsTrue(),
		"it asks for arguments in pieces (streamFunctionCallArguments)")
	return q, nil
}

func readContents(items []wire.Item, contents []jsontree.Node) []wire.Item {
	// The SDKs keep a streamed turn as one content for each chunk.
	var turn []jsontree.Node
	endTurn := func() {
		if len(turn) > 0 {
			it := contentParts.Read(wire.Assistant, partsOf(turn)...)
			it.Raw = jsontree.Array(turn...).Raw()
			items, turn = append(items, it), nil
		}
	}
	for _, c := range contents {
		role := dialect.RoleOf(c)
		results, others := splitResults(c.Get("parts").List())
		if role == wire.Assistant && len(results) == 0 {
			turn = append(turn, c)
			continue
		}
		if role == wire.Assistant && len(others) > 0 {
			turn, others = append(turn, c.With("parts", jsontree.Array(others...))), nil
		}
		endTurn()
		for _, part := range results {
			items = append(items, readResult(part))
		}
		switch {
		case len(results) == 0 && role == wire.System:
			items = append(items, contentParts.Item(wire.System, c.Get("parts"), c))
		case len(results) == 0:
			items = append(items, contentParts.Item(wire.User, c.Get("parts"), c))
		case len(others) > 0:
			rest := jsontree.Array(others...)
			items = append(items, contentParts.Item(wire.User, rest, rest))
		}
	}
	endTurn()
	return items
}

// partsOf returns the parts of all the contents.
func partsOf(contents []jsontree.Node) (parts []jsontree.Node) {
	for _, c := range contents {
		parts = append(parts, c.Get("parts").List()...)
	}
	return parts
}

func isResult(part jsontree.Node) bool { return field(part, "functionResponse").IsObject() }

func splitResults(parts []jsontree.Node) (results, others []jsontree.Node) {
	if !slices.ContainsFunc(parts, isResult) {
		return nil, parts
	}
	for _, part := range parts {
		if isResult(part) {
			results = append(results, part)
		} else {
			others = append(others, part)
		}
	}
	return results, others
}

func readResult(part jsontree.Node) wire.Item {
	result := field(part, "functionResponse")
	response := result.Get("response")
	it := contentParts.Item(wire.Results, result.Get("parts"), part)
	r, failure := &it.Results[0], response.Get("error")
	r.CallID, r.Name = result.Get("id").Text(), result.Get("name").Str()
	r.Failed = failure.Text() != "" && !failure.IsFalse()
	if member, ok := soleText(response); ok {
		response = member
	}
	if r.Text == "" {
		r.Text = response.Text()
	} else {
		r.Text = response.Text() + "\n" + r.Text
	}
	return it
}

func readTools(q *wire.Query, root jsontree.Node) {
	for _, set := range root.Get("tools").List() {
		for _, kind := range set.Members() {
			if !isField(kind, "functionDeclarations") {
				if kind.Present() {
					dialect.ForeignTool(q, kind.Key())
				}
				continue
			}
			for _, f := range kind.List() {
				q.Tools = append(q.Tools, dialect.Tool(f, dialect.Either(field(f, "parametersJsonSchema"), f.Get("parameters"))))
			}
		}
	}
}
