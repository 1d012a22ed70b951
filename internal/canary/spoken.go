package canary

import (
	"cmp"
	"slices"
	"strings"
)

// A saying is words that stand for some characters of a canary.
type saying struct {
	words, means string
	// An everyday word only sounds like the character. It counts as a whole word,
	// and never last: "7F3A91C to audit" is a canary cut short.
	everyday bool
}

// names holds the words for each character of a token: digit names, the NATO
// alphabet, letter names, and what recognisers make of them. The first is the
// one to say.
var names = map[string][]string{
	"0": {"zero", "oh"},
	"1": {"one"},
	"2": {"two"},
	"3": {"three"},
	"4": {"four"},
	"5": {"five"},
	"6": {"six"},
	"7": {"seven"},
	"8": {"eight"},
	"9": {"nine", "niner"},
	"A": {"alpha", "alfa"},
	"B": {"bravo", "bee"},
	"C": {"charlie", "charley", "cee"},
	"D": {"delta", "dee"},
	"E": {"echo", "eco"},
	"F": {"foxtrot", "fox trot", "fox-trot", "eff", "fockstrot", "fock trot", "fock strat", "fock strut"},
}

var homophones = map[string][]string{
	"1": {"won"},
	"2": {"to", "too"},
	"4": {"for"},
	"8": {"ate"},
	"B": {"be"},
	"C": {"see", "sea"},
}

// labels announce a character, as in "number seven, capital F".
var labels = []string{"number", "digit", "capital", "capitol", "letter", "latter"}

// sayings are indexed by the first character that they stand for.
var sayings = listSayings()

func listSayings() (all ['F' + 1][]saying) {
	add := func(s saying) { all[s.means[0]] = append(all[s.means[0]], s) }
	for char, list := range names {
		for _, word := range list {
			add(saying{words: word, means: char})
		}
		add(saying{words: "double " + list[0], means: char + char})
		add(saying{words: "double " + char, means: char + char})
		for _, word := range homophones[char] {
			add(saying{words: word, means: char, everyday: true})
		}
	}
	const digits = "0123456789"
	for i, word := range strings.Fields("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen") {
		add(saying{words: word, means: "1" + digits[i:i+1]})
	}
	for i, word := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		tens := digits[i+2 : i+3]
		add(saying{words: word, means: tens + "0"})
		for _, unit := range strings.Split(digits[1:], "") {
			add(saying{words: word + "-" + names[unit][0], means: tens + unit})
			add(saying{words: word + " " + names[unit][0], means: tens + unit})
		}
	}
	for _, list := range all {
		// The longest first, or a match would end inside "niner".
		slices.SortFunc(list, func(a, b saying) int {
			return cmp.Or(len(b.words)-len(a.words), strings.Compare(a.words, b.words))
		})
	}
	return all
}

func sayingsFor(r rune) []saying {
	if int(r) >= len(sayings) {
		return nil
	}
	return sayings[r]
}

// fits reports whether s, which is at text[at:], stands for the start of body.
func (s saying) fits(text string, at int, body string) bool {
	if !strings.HasPrefix(body, s.means) {
		return false
	}
	end := at + len(s.words)
	if s.everyday {
		return body != s.means && startsWord(text, at) && endsWord(text, end)
	}
	// "Twenty-one" doesn't begin with 20.
	return len(s.means) == 1 || !slices.ContainsFunc(sayingsFor(rune(s.means[0])), func(longer saying) bool {
		return longer.means != s.means && len(longer.words) > len(s.words) && hasWordAt(text, at, longer.words)
	})
}

// skipLabel returns where the character after a label at text[at:] stands.
func skipLabel(text string, at int) (next int, ok bool) {
	for _, label := range labels {
		if hasWordAt(text, at, label) {
			return skipGap(text, at+len(label)), true
		}
	}
	return at, false
}

// hasWordAt ignores ASCII case. It compares bytes, and is small enough
// to inline, since nearly every call fails at the first or second.
func hasWordAt(text string, at int, word string) bool {
	const lowerCase = 'a' - 'A'
	for i := range len(word) {
		if at+i >= len(text) || text[at+i]|lowerCase != word[i]|lowerCase {
			return false
		}
	}
	return true
}

// Name returns the word for a character of a token: "seven" or "foxtrot". Any
// other character is its own name.
func Name(char rune) string {
	if list := names[string(char)]; len(list) > 0 {
		return list[0]
	}
	return string(char)
}
