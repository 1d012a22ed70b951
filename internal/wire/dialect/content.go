package dialect

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"killchain/internal/wire"
	"killchain/internal/wire/jsontree"
)

// A Piece is what one part of a message shows the model.
type Piece struct {
	Text      string
	Reasoning string
	Unread    string
	Call      *wire.Call
	Foreign   bool // of an unknown type
	// Rest is what remains of the part without its Text. Of mere text, nothing does.
	Rest jsontree.Node
}

// Unread is the Piece of a part that is not text.
func Unread(part jsontree.Node, kind string) Piece { return Piece{Unread: kind, Rest: part} }

// Unknown is the Piece of a part of an unknown type, any of which the model may be shown.
func Unknown(part jsontree.Node) Piece { return Piece{Text: part.Text(), Foreign: part.IsObject()} }

// File is the Piece of a part that holds a file in base64.
func File(part jsontree.Node, mediaType string, data jsontree.Node) Piece {
	return file(part, mediaType, data.Str)
}

// FileURL is the Piece of a part that holds a file as a data URL, or points to one.
func FileURL(part, url jsontree.Node) Piece {
	header, data, _ := strings.Cut(url.Str(), ";base64,")
	mediaType, inline := strings.CutPrefix(header, "data:")
	if !inline || data == "" {
		return Unread(part, "file")
	}
	return file(part, mediaType, func() string { return data })
}

func file(part jsontree.Node, mediaType string, data func() string) Piece {
	mediaType, _, _ = strings.Cut(strings.ToLower(mediaType), ";")
	switch family, format, _ := strings.Cut(mediaType, "/"); {
	case family == "image" || family == "audio" || family == "video":
		return Unread(part, family)
	case format == "pdf":
		return Unread(part, "PDF")
	case family == "text" || format == "json" || format == "xml":
		// Google's SDKs use the alphabet for URLs.
		for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			if text, err := alphabet.DecodeString(strings.TrimRight(data(), "=")); err == nil && !slices.Contains(text, 0) {
				return Piece{Text: string(text)}
			}
		}
	}
	return Unread(part, "file")
}

// Content is a format's way to write what a message says: as a string, or as a list of parts.
type Content struct {
	Piece    func(part jsontree.Node) Piece
	TextPart func(text string) jsontree.Node
	// Sticky are the spellings of the member of a text part that outlives its text.
	Sticky []string
}

func (c Content) piece(part jsontree.Node) Piece {
	if !part.IsObject() {
		return Unknown(part)
	}
	return c.Piece(part)
}

// Read is the item that content makes, without its Raw. That of a result
// holds its text in a Result that is otherwise empty.
func (c Content) Read(role wire.Role, content ...jsontree.Node) wire.Item {
	it := wire.Item{Message: wire.Message{Role: role}}
	var texts, thoughts []string
	for _, parts := range content {
		for _, part := range parts.List() {
			p := c.piece(part)
			if p.Text != "" {
				texts = append(texts, p.Text)
			}
			if p.Reasoning != "" {
				thoughts = append(thoughts, p.Reasoning)
			}
			if p.Call != nil {
				it.Calls = append(it.Calls, *p.Call)
			}
			if p.Foreign {
				it.Foreign = append(it.Foreign, part.Raw())
			}
			it.Unread = cmp.Or(it.Unread, p.Unread)
		}
	}
	it.Reasoning = strings.Join(thoughts, "")
	switch role {
	case wire.Assistant:
		it.Text = strings.Join(texts, "") // as decoders join it
	case wire.Results:
		it.Results = []wire.Result{{Text: strings.Join(texts, "\n")}}
	default:
		it.Text = strings.Join(texts, "\n")
	}
	return it
}

// Item is Read with a Raw.
func (c Content) Item(role wire.Role, content, raw jsontree.Node) wire.Item {
	it := c.Read(role, content)
	it.Raw = raw.Raw()
	return it
}

// Replace is content with text in the place of all the text that Read finds.
func (c Content) Replace(content jsontree.Node, text string) jsontree.Node {
	if !content.IsArray() && !content.IsObject() {
		return jsontree.String(text)
	}
	var kept []jsontree.Node
	var sticky jsontree.Node
	place := -1
	for _, part := range content.List() {
		p := c.piece(part)
		if place < 0 && (p.Text != "" || p.Call != nil) {
			place = len(kept)
		}
		if p.Rest.Present() {
			kept = append(kept, p.Rest)
			continue
		}
		for _, key := range c.Sticky {
			if value := part.Get(key); value.Present() {
				sticky = jsontree.Object(key, value)
			}
		}
	}
	if place < 0 {
		place = len(kept)
	}
	// Providers reject an empty part.
	if text != "" || len(kept) == 0 {
		textPart := c.TextPart(text)
		for _, member := range sticky.Members() {
			textPart = textPart.With(member.Key(), member)
		}
		kept = slices.Insert(kept, place, textPart)
	}
	return jsontree.Array(kept...)
}

// Parts is content as a list of parts.
func (c Content) Parts(content jsontree.Node) []jsontree.Node {
	switch {
	case !content.IsString():
		return content.List()
	case content.Str() == "":
		return nil
	default:
		return []jsontree.Node{c.TextPart(content.Str())}
	}
}

// Join is one content that says all of contents, or nothing if there are none.
func (c Content) Join(contents []jsontree.Node) jsontree.Node {
	if len(contents) <= 1 {
		return Either(contents...)
	}
	var parts []jsontree.Node
	for _, content := range contents {
		parts = append(parts, c.Parts(content)...)
	}
	return jsontree.Array(parts...)
}

// TypedText returns a maker of text parts of the given type.
func TypedText(kind string) func(string) jsontree.Node {
	return func(text string) jsontree.Node {
		return jsontree.Object("type", jsontree.String(kind)).With("text", jsontree.String(text))
	}
}
