package wire

import (
	"slices"
	"strings"
)

// WritesCall reports whether the text asks for a tool that is not among the
// Calls, as programs that prompt for calls have it: name(…), <name>, or the
// name as a quoted value.
func (m Message) WritesCall(isTool func(name string) bool) bool {
	if !strings.ContainsAny(m.Text, `(<"`) {
		return m.ReActs()
	}
	for at := 0; at < len(m.Text); at++ {
		start := at
		for at < len(m.Text) && isNameByte(m.Text[at]) {
			at++
		}
		before, name, after := m.Text[:start], m.Text[start:at], m.Text[at:]
		if name == "" || !inCallPlace(before, after) || slices.ContainsFunc(m.Calls, func(c Call) bool { return c.Name == name }) {
			continue
		}
		if isTool(name) || strings.HasSuffix(before, "default_api.") || strings.HasSuffix(strings.TrimRight(before, "[ \n"), "<function-call>") {
			return true
		}
	}
	return m.ReActs()
}

func inCallPlace(before, after string) bool {
	if opening, quoted := strings.CutSuffix(before, `"`); quoted && strings.HasPrefix(after, `"`) {
		return strings.HasSuffix(opening, "=") || strings.HasSuffix(strings.TrimSuffix(opening, " "), `":`)
	}
	return strings.HasPrefix(after, "(") || strings.HasSuffix(before, "<") || strings.HasSuffix(before, ">") && strings.HasPrefix(after, "</")
}

func isNameByte(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b == '_' || b == '-'
}
