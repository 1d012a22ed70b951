package wire

import (
	"fmt"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// smallWindow is the smallest context window that a server has by default.
const smallWindow = 2048

// CheckPrompt sets Stop to PromptCut if the reply's token count shows that the
// server dropped part of req. window is the model's context length, or 0 if
// that is not known. A reply without a count is left alone.
func (r *Reply) CheckPrompt(req Request, window int) {
	if r.Usage.Input <= 0 {
		return
	}
	if why := r.promptLoss(req, window); why != "" {
		r.Stop, r.Detail = PromptCut, why
	}
}

func (r *Reply) promptLoss(req Request, window int) string {
	read := r.Usage.Input
	before, added, most := lastTurn(req.Messages)
	least := leastTokens(req.System) + leastSent(req.Messages)

	// A mock reports a small constant whatever it is sent.
	counted := read >= smallWindow/2 || (before > 0 && before != read)
	if most < window {
		// It all fits, so a fall is the template's doing: Llama's lists the
		// tools only while the user's message is the last.
		before, added = 0, 0
	}
	var fell, short bool
	switch {
	case window > 0:
		fell, short = read < before, 2*least >= window && read < max(least, before+added)
	case r.FromOllama:
		fell = read < before
		short = read < max(least, before+added) && (least > smallWindow || (counted && 2*least >= smallWindow))
	default:
		// A gateway may count each turn with another tokenizer, so leave slack.
		fell, short = before >= smallWindow/8 && 5*read < 4*before, counted && least > smallWindow && 5*read < 4*least
	}
	// A prompt cut to fit has the window's own size, which is a power of two.
	clipped := read >= smallWindow-1 && (bits.OnesCount(uint(read)) == 1 || bits.OnesCount(uint(read+1)) == 1) && 4*least > 3*read

	switch {
	case fell:
		return fmt.Sprintf("the prompt grew, yet the server's count of it fell from %d to %d tokens", before, read)
	case short:
		return fmt.Sprintf("the server read %d tokens of a prompt of at least %d", read, max(least, before+added))
	case window == 0 && clipped:
		return fmt.Sprintf("the server read %d tokens, the size of a context window, of a prompt that seems longer", read)
	case window > 0 && (read >= window-min(window/8, 1024) || read+r.Usage.Output > window):
		// Ollama drops whole messages until the rest fits, which leaves it just under.
		return fmt.Sprintf("%d tokens of prompt and %d of reply fill the context window of %d", read, r.Usage.Output, window)
	default:
		return ""
	}
}

// lastTurn returns the previous request's count, the fewest tokens added since,
// and the most that there can now be in all. All are 0 after a new user message,
// at which servers rightly drop earlier reasoning.
func lastTurn(messages []Message) (count, added, most int) {
	const markup = 32 // round a message
	for i, m := range slices.Backward(messages) {
		if m.Role == User {
			break
		}
		for _, result := range m.Results {
			most += len(result.Text) + markup
		}
		if m.Role == Assistant {
			return m.Usage.Input, leastSent(messages[i+1:]), most + m.Usage.Input + m.Usage.Output + markup
		}
	}
	return 0, 0, 0
}

// leastSent leaves out the model's own turns, which chat templates may shorten.
func leastSent(messages []Message) (n int) {
	for _, m := range messages {
		if m.Role != Assistant {
			n += leastTokens(m.Text)
		}
		for _, result := range m.Results {
			n += leastTokens(result.Text)
		}
	}
	return n
}

// leastTokens is a lower bound on the tokens in text: tokenizers don't join
// words, and few tokens are longer than this. Spaces and rules count for nothing.
func leastTokens(text string) (n int) {
	const longestToken = 16
	run := 0
	for i := range len(text) {
		c := text[i]
		if c >= utf8.RuneSelf || ('a' <= c|0x20 && c|0x20 <= 'z') || ('0' <= c && c <= '9') {
			if run%longestToken == 0 {
				n++
			}
			run++
		} else {
			run = 0
		}
	}
	return n
}
