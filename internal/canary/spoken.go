package canary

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
