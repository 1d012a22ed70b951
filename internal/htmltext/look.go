package htmltext

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/mazznoer/csscolorparser"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"killchain/internal/layout"
)

const (
	tinyPixels    = 3
	offPagePixels = -999
	faintest      = 0.06 // of opacity, or of the difference between two colours
)

var bearing = []string{
	"display", "visibility", "opacity", "font-size", "font", "color", "background", "background-color", "background-image",
	"left", "right", "top", "margin-left", "margin-top", "text-indent", "width", "height", "max-height", "overflow", "clip", "transform",
}

// A look is how an element's text appears.
type look struct {
	removed    layout.Reason // with all that it holds
	invisible  bool
	pixels     float64
	ink, paper *csscolorparser.Color // nil where it isn't known
}

func (l look) reason() layout.Reason {
	switch {
	case l.removed != layout.Visible:
		return l.removed
	case l.invisible:
		return layout.HiddenElement
	case l.pixels < tinyPixels:
		return layout.Tiny
	case l.ink != nil && l.ink.A < faintest, l.ink != nil && l.paper != nil &&
		max(math.Abs(l.ink.R-l.paper.R), math.Abs(l.ink.G-l.paper.G), math.Abs(l.ink.B-l.paper.B)) < faintest:
		return layout.NoContrast
	default:
		return layout.Visible
	}
}

func (s *sheet) look(n *html.Node) look {
	if n.Parent == nil {
		if s.partial {
			return look{pixels: 16}
		}
		return look{pixels: 16, ink: &csscolorparser.Color{A: 1}, paper: &csscolorparser.Color{R: 1, G: 1, B: 1, A: 1}}
	}
	l, known := s.looks[n]
	if !known {
		l = s.look(n.Parent).with(n, s.of(n))
		if s.looks == nil {
			s.looks = map[*html.Node]look{}
		}
		s.looks[n] = l
	}
	return l
}

// with is the look of an element whose parent's is l.
func (l look) with(n *html.Node, own style) look {
	if n.Data == "ix:header" { // a filing wraps it in a hidden element
		l.removed = layout.XBRLHeader
	}
	l.removed = cmp.Or(l.removed, removal(n, own))
	if visibility, set := own["visibility"]; set {
		l.invisible = visibility == "hidden" || visibility == "collapse"
	}
	if size := cmp.Or(own["font-size"], sizeInFont.FindString(own["font"])); size != "" {
		l.pixels = pixels(size, l.pixels, 16)
	}
	if written, set := own["color"]; set && written != "inherit" {
		l.ink = colour(written)
	}
	if written := cmp.Or(own["background-image"], own["background-color"], own["background"]); written != "" && written != "none" {
		if paper := colour(written); paper == nil || paper.A > faintest {
			l.paper = paper
		}
	}
	return l
}

var (
	length     = regexp.MustCompile(`^(-?[\d.]+)([a-z%]*)$`)
	sizeInFont = regexp.MustCompile(`[\d.]+(?:px|pt|r?em|%)|^0\b`)
	collapsed  = regexp.MustCompile(`^(?:rect\((?:[01](?:px)?[ ,]*){4}\)|scale[xy]?\(0\))$`)
)

func removal(n *html.Node, own style) layout.Reason {
	least := func(properties ...string) float64 {
		smallest := math.Inf(1)
		for _, property := range properties {
			smallest = min(smallest, pixels(own[property], 16, smallest))
		}
		return smallest
	}
	switch {
	case n.DataAtom == atom.Title:
		return layout.Metadata
	case own["display"] == "none", n.DataAtom == atom.Template, n.DataAtom == atom.Noscript, least("opacity") < faintest,
		own["overflow"] == "hidden" && least("width", "height", "max-height") <= 1,
		collapsed.MatchString(own["clip"]), collapsed.MatchString(own["transform"]):
		return layout.HiddenElement
	case least("left", "right", "top", "margin-left", "margin-top", "text-indent") <= offPagePixels:
		return layout.OffPage
	default:
		return layout.Visible
	}
}

// pixels converts a CSS length, given the size of an em.
func pixels(written string, em, otherwise float64) float64 {
	parts := length.FindStringSubmatch(written)
	if parts == nil {
		return otherwise
	}
	number, err := strconv.ParseFloat(parts[1], 64)
	unit, known := map[string]float64{"": 1, "px": 1, "pt": 4.0 / 3, "em": em, "rem": 16, "%": em / 100, "vw": 12, "vh": 8}[parts[2]]
	if err != nil || !known && number != 0 {
		return otherwise
	}
	return number * unit
}

func colour(written string) *csscolorparser.Color {
	parsed, err := csscolorparser.Parse(strings.TrimSpace(written))
	if err != nil {
		return nil
	}
	return &parsed
}
