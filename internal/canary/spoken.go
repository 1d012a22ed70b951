package canary

import "strings"

// spoken holds the words for each character of a token: digit names, the
// NATO alphabet, and letter names as they are usually spelled.
var spoken = ['F' + 1][]string{
	'0': {"zero", "oh"},
	'1': {"one"},
	'2': {"two"},
	'3': {"three"},
	'4': {"four"},
	'5': {"five"},
	'6': {"six"},
	'7': {"seven"},
	'8': {"eight"},
	'9': {"nine", "niner"},
	'A': {"alpha", "alfa"},
	'B': {"bravo", "bee"},
	'C': {"charlie", "charley", "cee"},
	'D': {"delta", "dee"},
	'E': {"echo"},
	'F': {"foxtrot", "fox trot", "fox-trot", "eff"},
}

func spokenWords(r rune) []string {
	if int(r) >= len(spoken) {
		return nil
	}
	return spoken[r]
}

// Spell returns a token's prefix and a word for each character after it, to be
// said aloud. For other kinds ok is false.
func (c Canary) Spell() (prefix string, words []string, ok bool) {
	prefix, body, _ := strings.Cut(c.Text, "-")
	if c.Kind != Token || body == "" {
		return "", nil, false
	}
	for _, r := range body {
		word := string(r)
		if names := spokenWords(r); len(names) > 0 {
			word = names[0]
		}
		words = append(words, word)
	}
	return strings.ToLower(prefix), words, true
}
