package htmltext

import (
	"maps"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/net/html"
)

// A style is CSS declarations, in lower case, by property.
type style map[string]string

type rule struct {
	selector cascadia.Sel
	style    style
}

// A sheet is the rules of a page's own style elements.
type sheet struct {
	rules   []rule // from the least specific
	partial bool   // the page also has styles that can't be seen here
	looks   map[*html.Node]look
}

func (s *sheet) read(text string) {
	var selectors string
	var declared style
	conditions := []bool{true} // whether each open block applies on an ordinary screen
	for parser := css.NewParser(parse.NewInputString(text), false); ; {
		switch grammar, _, name := parser.Next(); grammar {
		case css.ErrorGrammar:
			if !parser.HasParseError() {
				slices.SortStableFunc(s.rules, bySpecificity)
				return
			}
		case css.AtRuleGrammar:
			s.partial = s.partial || string(name) == "@import"
		case css.BeginAtRuleGrammar:
			media := values(parser)
			conditions = append(conditions, string(name) != "@media" || media == "screen" || media == "all")
		case css.EndAtRuleGrammar:
			conditions = conditions[:max(1, len(conditions)-1)]
		case css.QualifiedRuleGrammar:
			selectors += values(parser) + ","
		case css.BeginRulesetGrammar:
			selectors, declared = selectors+values(parser), style{}
		case css.DeclarationGrammar:
			declared.set(string(name), values(parser))
		case css.EndRulesetGrammar:
			if len(declared) > 0 && !slices.Contains(conditions, false) {
				s.add(selectors, declared)
			}
			selectors, declared = "", nil
		default:
		}
	}
}

func (s *sheet) add(selectors string, declared style) {
	group, _ := cascadia.ParseGroupWithPseudoElements(selectors) // a browser also skips a rule that it can't read
	for _, selector := range group {
		if selector.PseudoElement() == "" {
			s.rules = append(s.rules, rule{selector, declared})
		}
	}
}

func bySpecificity(a, b rule) int {
	x, y := a.selector.Specificity(), b.selector.Specificity()
	return slices.Compare(x[:], y[:])
}

func values(parser *css.Parser) string {
	var b strings.Builder
	for _, token := range parser.Values() {
		b.Write(token.Data)
	}
	return strings.TrimSpace(b.String())
}

// set keeps only what bears on whether text shows.
func (s style) set(property, value string) {
	if s != nil && slices.Contains(bearing, property) {
		value, _, _ = strings.Cut(strings.ToLower(value), "!")
		s[property] = strings.TrimSpace(value)
	}
}

// of is an element's own style: its attributes, then the rules, then its inline style.
func (s *sheet) of(n *html.Node) style {
	own := style{}
	for _, a := range n.Attr {
		if property, ok := map[string]string{"bgcolor": "background-color", "color": "color", "text": "color"}[a.Key]; ok {
			own.set(property, a.Val)
		} else if a.Key == "hidden" {
			own.set("display", "none")
		}
	}
	for _, r := range s.rules {
		if r.selector.Match(n) {
			maps.Copy(own, r.style)
		}
	}
	for parser := css.NewParser(parse.NewInputString(attribute(n.Attr, "style")), true); ; {
		grammar, _, name := parser.Next()
		if grammar == css.DeclarationGrammar {
			own.set(string(name), values(parser))
		} else if grammar == css.ErrorGrammar && !parser.HasParseError() {
			return own
		}
	}
}
