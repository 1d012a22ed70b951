package canary

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMarkersFindsWhatAPlainSearchFinds(t *testing.T) {
	plain := regexp.MustCompile(markerShape)
	piece := rapid.OneOf(rapid.StringMatching(strings.ReplaceAll(markerShape, `\b`, "")), rapid.StringMatching(`[ SVa7é_-]{0,3}`), rapid.String())
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		got, want := Markers(text), plain.FindAllString(text, -1)
		if !slices.EqualFunc(got, want, func(c Canary, found string) bool { return c.Text == found }) {
			t.Fatalf("got %v, want %q", got, want)
		}
	})
}
