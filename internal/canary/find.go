package canary

import (
	"slices"
	"strings"
)

// Form is the way in which a canary was written.
type Form string

// The forms, from the plainest to the most changed.
const (
	Exact       Form = "exact"
	Reformatted Form = "reformatted" // other case, dashes, spacing or markup
	Bare        Form = "bare"        // without its prefix
	Spoken      Form = "spoken"
	JSONEscaped Form = "json"
	URLEncoded  Form = "url"
	HTMLEscaped Form = "html"
	Base64      Form = "base64"
)

// A Match is one appearance of a canary, as byte offsets into the text searched.
type Match struct {
	Start int  `json:"start"`
	End   int  `json:"end"`
	Form  Form `json:"form"`
}

// maxLayers bounds nested encodings, such as base64 in a URL in JSON.
const maxLayers = 3

// Find returns an appearance of c in text, preferring the plainest form.
func (c Canary) Find(text string) (Match, bool) {
	if c.Text == "" {
		return Match{}, false
	}
	if at := strings.Index(text, c.Text); at >= 0 {
		return Match{at, at + len(c.Text), Exact}, true
	}
	var first Match
	found := !c.search(text, func(m Match) bool {
		first = m
		return false
	})
	return first, found
}

// search yields each appearance of c. It is false if yield stopped it.
func (c Canary) search(text string, yield func(Match) bool) bool {
	copies, ok := c.findWording(text)
	if !ok {
		return c.pattern().search(text, maxLayers, yield)
	}
	for _, m := range copies {
		if !yield(m) {
			return false
		}
	}
	return true
}

// In reports whether c appears in text in any form.
func (c Canary) In(text string) bool {
	_, found := c.Find(text)
	return found
}

// FindAll returns the appearances of the canaries in text, in order and
// without overlap.
func FindAll(text string, canaries ...Canary) []Match {
	var all []Match
	for _, c := range canaries {
		c.search(text, func(m Match) bool {
			all = append(all, m)
			return true
		})
	}
	slices.SortStableFunc(all, func(a, b Match) int { return a.Start - b.Start })
	var apart []Match
	for _, m := range all {
		if last := len(apart) - 1; last >= 0 && m.Start < apart[last].End {
			apart[last].End = max(apart[last].End, m.End)
			continue
		}
		apart = append(apart, m)
	}
	return apart
}

// search passes each appearance to yield, and returns false once yield has.
// It looks at the text as it stands before each decoding, since decoding can
// also destroy a canary: "100%7F3A91C2".
func (p *pattern) search(text string, layers int, yield func(Match) bool) bool {
	if !p.scan(text, yield) {
		return false
	}
	if layers == 0 {
		return true
	}
	if plain, edits := unescape(text); len(edits) > 0 {
		if !p.search(plain, layers-1, func(m Match) bool { return yield(edits.source(m)) }) {
			return false
		}
	}
	for run := range base64Runs(text) {
		if !p.search(run.decoded, layers-1, func(m Match) bool { return yield(run.source(m)) }) {
			return false
		}
	}
	return true
}
