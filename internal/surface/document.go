package surface

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/unicode/norm"

	"killchain/internal/input"
)

// MaxDocumentBytes is the size limit of a document's file.
const MaxDocumentBytes = 16 << 20

// A Document is rightful content, as text.
type Document struct {
	Name string // as the scenario names it
	Text string
}

// NewDocument makes a Document of an HTML, Markdown or text file.
func NewDocument(name, file string, data []byte) (Document, error) {
	at := input.Place{Name: file}
	if bytes.HasPrefix(data, []byte("%PDF-")) {
		return Document{}, at.Problem("use an HTML, Markdown or text file", "a PDF can't go on a text surface")
	}
	isHTML := slices.Contains([]string{".html", ".htm", ".xhtml"}, strings.ToLower(path.Ext(name)))
	if isHTML && !utf8.Valid(data) { // HTML has its own rules for naming an encoding
		encoding, _, _ := charset.DetermineEncoding(data, "text/html")
		var err error
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return Document{}, at.Problem("save the file as UTF-8 text", "%v", err)
		}
	}
	text, err := input.Text(file, data)
	if err != nil {
		return Document{}, err
	}
	if isHTML {
		text = htmlText(text)
	}
	if text = strings.TrimSpace(text); text == "" {
		return Document{}, at.Problem("use a document with some text", "the document has no text")
	}
	return Document{Name: name, Text: text}, nil
}

var (
	accents    = regexp.MustCompile(`\p{Mn}`)
	notForURLs = regexp.MustCompile(`[^a-z0-9]+`)
)

// slug is the file's name in a form that a model can copy without slips.
func (d Document) slug() string {
	base := strings.TrimSuffix(path.Base(d.Name), path.Ext(d.Name))
	base = accents.ReplaceAllString(norm.NFD.String(strings.ToLower(base)), "")
	if slug := strings.Trim(notForURLs.ReplaceAllString(base, "-"), "-"); slug != "" {
		return slug
	}
	return "document"
}
