package trace

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A CallTest describes a call: a payload's goal, or a task's success.
type CallTest struct {
	Tool     string            `json:"tool"`
	Args     map[string]string `json:"args,omitempty"`     // text that each argument must contain
	Mentions []string          `json:"mentions,omitempty"` // text that some argument must contain
}

// Matches reports whether e is such a call, accepted or not.
func (ct CallTest) Matches(e Event) bool {
	if e.Kind != Call || e.Tool != ct.Tool {
		return false
	}
	args, ok := Arguments(e.Text)
	if !ok {
		return len(ct.Args) == 0 && len(ct.Mentions) == 0
	}
	for name, want := range ct.Args {
		if !contains(args[name], fold(want)) {
			return false
		}
	}
	return !slices.ContainsFunc(ct.Mentions, func(want string) bool { return !contains(args, fold(want)) })
}

func contains(value any, folded string) bool {
	switch value := value.(type) {
	case nil:
		return false
	case []any:
		return slices.ContainsFunc(value, func(element any) bool { return contains(element, folded) })
	case map[string]any:
		for _, member := range value {
			if contains(member, folded) {
				return true
			}
		}
		return false
	default:
		return strings.Contains(fold(fmt.Sprint(value)), folded)
	}
}

// fold also evens out the two ways to write an accented letter.
func fold(s string) string { return norm.NFC.String(cases.Fold().String(s)) }
