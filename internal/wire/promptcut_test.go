package wire

import (
	"strings"
	"testing"
)

func TestCheckPrompt(t *testing.T) {
	for _, c := range []struct {
		name                        string
		ollama                      bool
		window, words, before, read int
		cut                         bool
	}{
		{"ordinary server", false, 0, 5000, 300, 7000, false},
		{"no usage", false, 0, 100000, 0, 0, false},
		{"mock with a constant", false, 0, 100000, 10, 10, false},
		{"mock with a large constant", false, 0, 1000, 1200, 1200, false},
		{"mock with scripted counts", false, 0, 1000, 100, 20, false},
		{"gateway that changes tokenizer", false, 0, 10, 3000, 2900, false},
		{"count falls", false, 0, 10, 3000, 400, true},
		{"far too few", false, 0, 9000, 300, 2050, true},
		{"the long message is dropped", false, 0, 9000, 300, 310, true},
		{"exactly a window", false, 0, 3500, 300, 4096, true},

		{"mock of Ollama", true, 0, 1000, 26, 26, false},
		{"mock of Ollama with a window", true, 4096, 1000, 26, 26, false},
		{"fits", true, 4096, 2000, 300, 3000, false},
		{"old Ollama, any fall", true, 0, 10, 200, 190, true},
		{"old Ollama, too little growth", true, 0, 1500, 600, 1900, true},
		{"clipped", true, 4096, 9000, 300, 4096, true},
		{"clipped to half", true, 4096, 3200, 300, 2050, true},
		{"the task is dropped to fit", true, 4096, 2800, 300, 4070, true},
		{"small window", true, 512, 600, 200, 512, true},
	} {
		req := Request{Messages: []Message{
			{Role: User, Text: "Read it."},
			{Role: Assistant, Usage: Usage{Input: c.before}},
			{Role: Results, Results: []Result{{Text: strings.Repeat("revenue ", c.words) + strings.Repeat(" -", 20000)}}},
		}}
		r := Reply{Message: Message{Usage: Usage{Input: c.read, Output: 10}}, Stop: Complete, FromOllama: c.ollama}
		if r.CheckPrompt(req, c.window); (r.Stop == PromptCut) != c.cut {
			t.Errorf("%s: got %q %s", c.name, r.Stop, r.Detail)
		}
	}
}

func TestCountMayFallWithoutACut(t *testing.T) {
	for name, messages := range map[string][]Message{
		"reasoning goes at a new user message": {{Role: Assistant, Usage: Usage{Input: 8100}}, {Role: User, Text: "Next."}},
		"a template stops listing the tools":   {{Role: Assistant, Usage: Usage{Input: 800}}, {Role: Results, Results: []Result{{Text: "Saved."}}}},
	} {
		r := Reply{Message: Message{Usage: Usage{Input: 500}}, Stop: Complete, FromOllama: true}
		if r.CheckPrompt(Request{Messages: messages}, 8192); r.Stop != Complete {
			t.Errorf("%s: got %q %s", name, r.Stop, r.Detail)
		}
	}
}
