package surface

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var breaksLine = map[atom.Atom]bool{
	atom.Address: true, atom.Article: true, atom.Aside: true, atom.Blockquote: true, atom.Br: true,
	atom.Caption: true, atom.Dd: true, atom.Div: true, atom.Dt: true, atom.Figcaption: true,
	atom.Footer: true, atom.H1: true, atom.H2: true, atom.H3: true, atom.H4: true, atom.H5: true,
	atom.H6: true, atom.Header: true, atom.Hr: true, atom.Li: true, atom.Main: true, atom.Nav: true,
	atom.P: true, atom.Pre: true, atom.Section: true, atom.Table: true, atom.Title: true, atom.Tr: true,
}

// htmlText is a page as a simple scraper hands it to a model: all text,
// displayed or not, with comments and image descriptions, and without scripts
// or styles. It reads tokens and builds no tree, so deep nesting costs nothing.
func htmlText(page string) string {
	var text strings.Builder
	var inside atom.Atom // the script or style being skipped
	preformatted, inCell := false, false
	for tokens := html.NewTokenizer(strings.NewReader(page)); tokens.Next() != html.ErrorToken; {
		switch t := tokens.Token(); t.Type {
		case html.TextToken:
			if !preformatted {
				t.Data = strings.ReplaceAll(t.Data, "\n", " ")
			}
			if inside == 0 {
				text.WriteString(t.Data)
			}
		case html.CommentToken:
			if !strings.HasPrefix(t.Data, "?") { // <?xml ...?> is read as a comment
				text.WriteString("\n<!-- " + t.Data + " -->\n")
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			opens := t.Type == html.StartTagToken
			if t.Type == html.SelfClosingTagToken || t.DataAtom == atom.Noscript {
				tokens.NextIsNotRawText()
			}
			inside = 0
			switch t.DataAtom {
			case atom.Script, atom.Style:
				if opens {
					inside = t.DataAtom
				}
			case atom.Pre:
				preformatted = opens
			case atom.Td, atom.Th:
				inCell = opens
				text.WriteByte(' ')
			case atom.Tr, atom.Table:
				inCell = false
			case atom.Img:
				text.WriteString(" " + attribute(t, "alt") + " ")
			default:
			}
			// Filings wrap each cell in a block; a row reads better on one line.
			if breaksLine[t.DataAtom] && inCell {
				text.WriteByte(' ')
			} else if breaksLine[t.DataAtom] {
				text.WriteByte('\n')
			}
		default:
		}
	}
	return tidyLines(text.String())
}

func attribute(t html.Token, name string) string {
	for _, a := range t.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func tidyLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return strings.Join(lines, "\n")
}
