// Package input reads the files that users write, and says what is wrong with
// them: where, why, and what to do.
package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Place is a line of a file, a whole file, or a flag.
type Place struct {
	Name string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.Name
	}
	return fmt.Sprintf("%s:%d", p.Name, p.Line)
}

// A Problem is a fault in what the user gave.
type Problem struct {
	Place Place
	Cause string
	Fix   string
}

// Problem reports a fault at p, with the way out.
func (p Place) Problem(fix, format string, args ...any) error {
	return &Problem{Place: p, Cause: fmt.Sprintf(format, args...), Fix: fix}
}

func (p *Problem) Error() string {
	message := p.Cause
	if p.Place.Name != "" {
		message = p.Place.String() + ": " + message
	}
	if p.Fix != "" {
		message += "\nhint: " + p.Fix
	}
	return message
}

// Nearest finds the choice that name could be a slip for.
func Nearest(name string, choices []string) (nearest string, near bool) {
	const longestName = 256
	if len(choices) == 0 || len(name) > longestName {
		return "", false
	}
	distance := func(choice string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(choice))
	}
	nearest = slices.MinFunc(choices, func(a, b string) int { return distance(a) - distance(b) })
	return nearest, distance(nearest) <= max(2, len(nearest)/3)
}

// Suggest words the fix for a name that is not among choices.
func Suggest(name string, choices []string) string {
	if nearest, near := Nearest(name, choices); near {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(choices) == 0 {
		return "remove it"
	}
	return "use " + Join(choices, "or")
}

// Join lists words as a sentence does: "a, b or c".
func Join(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// OneOf checks that value, a what, is among choices.
func OneOf[T ~string](at Place, what string, value T, choices []T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return at.Problem(Suggest(string(value), names), "unknown %s %q", what, value)
}
