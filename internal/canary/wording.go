package canary

import "strings"

// squeeze keeps text's ASCII letters and digits, in lower case, and leaves out
// escapes. What is left survives YAML's folding and any quoting. places gives
// each byte's offset in text, if it is not nil.
func squeeze(text string, places *[]int) string {
	kept := make([]byte, 0, len(text))
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\' && at+1 < len(text):
			at += escapeLengths[text[at+1]]
		case 'a' <= c|0x20 && c|0x20 <= 'z', '0' <= c && c <= '9':
			if kept = append(kept, c|0x20); places != nil {
				*places = append(*places, at)
			}
		}
	}
	return string(kept)
}

// escapeLengths is how many bytes after a backslash belong to it.
var escapeLengths = [256]int{'n': 1, 'r': 1, 't': 1, 'x': 3, 'u': 5, 'U': 9}

// findWording finds each copy of a recorded injection. ok is false if too
// little of it is in Latin letters for that.
func (c Canary) findWording(text string) (all []Match, ok bool) {
	if c.Kind != Injection {
		return nil, false
	}
	wanted := squeeze(c.Text, nil)
	if len(wanted) == 0 || 3*len(wanted) < len(c.Text) {
		return nil, false
	}
	if len(text) < len(wanted) || !strings.Contains(squeeze(text, nil), wanted) {
		return nil, true
	}
	places := make([]int, 0, len(text))
	squeezed := squeeze(text, &places)
	for from := 0; ; {
		at := strings.Index(squeezed[from:], wanted)
		if at < 0 {
			return all, true
		}
		from += at + len(wanted)
		all = append(all, Match{places[from-len(wanted)], places[from-1] + 1, Reformatted})
	}
}
