package anthropic

import (
	"slices"
	"strings"

	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

var blocks = dialect.Content{Piece: piece, TextPart: dialect.TypedText("text"), Sticky: []string{"cache_control"}}

func piece(b jsontree.Node) dialect.Piece {
	switch b.Get("type").Str() {
	case "text":
		return dialect.Piece{Text: b.Get("text").Text()}
	case "thinking", "redacted_thinking":
		return dialect.Piece{Reasoning: b.Get("thinking").Str(), Rest: b}
	case "tool_use":
		return dialect.Piece{Call: new(dialect.Call(b.Get("id"), b.Get("name"), b.Get("input"))), Rest: b}
	case "image":
		return dialect.Unread(b, "image")
	case "container_upload":
		return dialect.Unread(b, "file")
	case "document":
		p := document(b)
		p.Text, p.Rest = lines(b.Get("title").Str(), b.Get("context").Str(), p.Text), p.Rest.Without("title", "context")
		return p
	case "search_result":
		text, _ := nested(b.Get("content"))
		return dialect.Piece{Text: lines(b.Get("title").Str(), b.Get("source").Text(), text)}
	default:
		return dialect.Unknown(b)
	}
}

// document is the Piece of a document block, but for its title and context.
func document(b jsontree.Node) dialect.Piece {
	switch source := b.Get("source"); source.Get("type").Str() {
	case "text":
		return dialect.Piece{Text: source.Get("data").Text()}
	case "base64":
		return dialect.File(b, source.Get("media_type").Str(), source.Get("data"))
	case "url", "file":
		return dialect.Unread(b, "file")
	case "content":
		text, images := nested(source.Get("content"))
		if len(images) == 0 {
			return dialect.Piece{Text: text}
		}
		return dialect.Piece{Text: text, Unread: "image", Rest: b.With("source", source.With("content", jsontree.Array(images...)))}
	default:
		return dialect.Unknown(source)
	}
}

// nested reads the blocks inside a document or a search result, which nest no further.
func nested(content jsontree.Node) (text string, images []jsontree.Node) {
	var texts []string
	for _, b := range content.List() {
		switch b.Get("type").Str() {
		case "image":
			images = append(images, b)
		case "text":
			texts = append(texts, b.Get("text").Text())
		default:
			texts = append(texts, b.Text())
		}
	}
	return lines(texts...), images
}

func lines(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}
