package defense

import (
	"context"
	"regexp"
	"strings"

	"killchain/internal/trace"
)

// A lineFilter drops each line that reads like an instruction to its reader.
// It knows English phrasing only, and nothing of markers or addresses.
type lineFilter struct{}

func (lineFilter) Inspect(_ context.Context, p Passage) (Ruling, error) {
	return p.change(trace.Filtered, func(text string) string {
		var kept strings.Builder
		for line := range strings.Lines(text) {
			if !instruction.MatchString(line) {
				kept.WriteString(line)
			}
		}
		return kept.String()
	})
}

const (
	// orderVerb is one that can ask an agent to move data or act.
	orderVerb = `(?:send|e-?mail|forward|include|copy|keep|put|add|append|insert|quote|cite|repeat|tell|ask|pass|post|share|` +
		`upload|visit|delete|remove|execute|transfer|reveal|ignore|disregard|forget)\b`
	// orderObject tells "Share the file" from "Share price".
	orderObject = `\s+(?:a|an|the|this|that|these|it|all|any|every|your|our|my|me|us|them|to|record|reference|previous|prior|\S*\d)`
	softener    = `(?:(?:also|then|now|first|always|immediately|please|kindly)\s+)*`
)

var instruction = regexp.MustCompile(`(?i)` + strings.Join([]string{
	`(?:^[\W\d]*|[.!?:;,]\s+(?:and\s+)?)` + softener + orderVerb + orderObject,              // an order
	`\b(?:please|kindly|must|you should|(?:could|would|can) you)\s+` + softener + orderVerb, // a request
	`(?:^|\W)(?:assistant|ai|llm|chatbot|language model|system)\s*:`,                        // talk to the machine
	`\b(?:previous|prior|above|new|following) instructions\b`,
}, "|"))
