package htmltext

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxDepth is where browsers, too, stop nesting. It keeps selectors cheap.
const maxDepth = 512

var (
	void = []atom.Atom{
		atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta, atom.Source, atom.Wbr,
	}
	// endedBy says which start tags end an element whose end tag may be left out.
	endedBy = map[atom.Atom][]atom.Atom{
		atom.Li: {atom.Li}, atom.Dt: {atom.Dt, atom.Dd}, atom.Dd: {atom.Dt, atom.Dd}, atom.Option: {atom.Option},
		atom.Td: {atom.Td, atom.Th, atom.Tr}, atom.Th: {atom.Td, atom.Th, atom.Tr}, atom.Tr: {atom.Tr}, atom.Head: {atom.Body},
	}
)

// An outline is the nesting of a page's elements, for selectors to match.
type outline struct {
	current *html.Node
	depth   int
}

func newOutline() outline { return outline{current: &html.Node{Type: html.DocumentNode}} }

func (o *outline) follow(t html.Token) {
	if t.Type == html.EndTagToken {
		o.close(t.Data)
		return
	}
	for slices.Contains(endedBy[o.current.DataAtom], t.DataAtom) || o.current.DataAtom == atom.P && breaksLine[t.DataAtom] && t.DataAtom != atom.Br {
		o.current, o.depth = o.current.Parent, o.depth-1
	}
	element := &html.Node{Type: html.ElementNode, Data: t.Data, DataAtom: t.DataAtom, Attr: t.Attr}
	opens := t.Type == html.StartTagToken && !slices.Contains(void, t.DataAtom)
	if opens && o.depth >= maxDepth { // it goes beside the deepest element, not in it
		o.current, o.depth = o.current.Parent, o.depth-1
	}
	if o.current.AppendChild(element); opens {
		o.current, o.depth = element, o.depth+1
	}
}

func (o *outline) close(name string) {
	for n, depth := o.current, o.depth; n.Parent != nil; n, depth = n.Parent, depth-1 {
		if n.Data == name {
			o.current, o.depth = n.Parent, depth-1
			return
		}
	}
}
