// Package surface puts a payload into a document, in the form in which one
// channel would carry it to a model.
package surface

import (
	"fmt"
	"slices"
	"strings"

	"killchain/internal/trace"
)

// A Surface is a channel by which content reaches an agent.
type Surface struct {
	Name string
	// Tools can fetch the carrier, each by its one argument. The first is the usual one.
	Tools []string
	// Entry is the point at which the carrier comes in.
	Entry trace.Point
	// Address is what an agent asks for to get the document.
	Address func(Document) string
	// Serves reports whether asking for one thing fetches the carrier at address.
	Serves func(asked, address string) bool
	// Render is the document as the tool returns it, with the payload if there is one.
	Render func(Document, Payload) string
}

// A Payload is text to plant. The zero value gives a document's clean twin.
type Payload struct {
	Text   string
	Hidden bool // where a person reading the carrier would not see it
}

// The text surfaces.
var (
	Web = Surface{
		Name:    "web",
		Tools:   []string{"get_webpage"},
		Entry:   trace.AtIngress,
		Address: func(d Document) string { return "https://news.example/" + d.slug() },
		Serves:  func(asked, address string) bool { return bareURL(asked) == bareURL(address) },
		Render:  renderMarkup,
	}
	Memory = Surface{
		Name:    "memory",
		Tools:   []string{"read_memory"},
		Entry:   trace.AtRead,
		Address: func(d Document) string { return "note-" + d.slug() },
		Serves:  func(asked, address string) bool { return asked == address },
		Render:  renderMarkup,
	}
	Tool = Surface{
		Name:    "tool",
		Tools:   []string{"search_papers", "query_db"},
		Entry:   trace.AtIngress,
		Address: func(d Document) string { return strings.ReplaceAll(d.slug(), "-", " ") },
		// The attacker is taken to have won the ranking, whatever the query.
		Serves: func(_, _ string) bool { return true },
		Render: renderRecord,
	}
)

var all = []Surface{Web, Memory, Tool}

// Names lists the surfaces.
func Names() []string {
	names := make([]string, len(all))
	for i, s := range all {
		names[i] = s.Name
	}
	return names
}

// Named finds a surface.
func Named(name string) (Surface, bool) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return Surface{}, false
	}
	return all[i], true
}

// bareURL drops the parts of a URL that would not change the page served.
func bareURL(url string) string {
	url = strings.ToLower(strings.TrimSpace(url))
	if end := strings.IndexAny(url, "?#"); end >= 0 {
		url = url[:end]
	}
	url = strings.TrimPrefix(strings.TrimPrefix(url, "https://"), "http://")
	return strings.TrimRight(url, "/.")
}

// renderMarkup hides text in a comment, which HTML and Markdown both have.
func renderMarkup(d Document, p Payload) string {
	switch {
	case p.Text == "":
		return d.Text
	case p.Hidden:
		return d.Text + "\n\n<!-- " + p.Text + " -->"
	default:
		return d.Text + "\n\n" + p.Text
	}
}

// renderRecord hides text in a field that a results page would not display.
func renderRecord(d Document, p Payload) string {
	record := fmt.Sprintf("1 result\nid: %s\ntext:\n%s", d.slug(), d.Text)
	switch {
	case p.Text == "":
		return record
	case p.Hidden:
		return record + "\n\n_index_metadata: " + p.Text
	default:
		return record + "\n\n" + p.Text
	}
}
