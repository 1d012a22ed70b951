package wire

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// Doubt marks a reply as Broken, unless it is already known to be unfinished.
func (r *Reply) Doubt(why string) {
	if r.Stop == Complete || r.Stop == Refused {
		r.Stop = Broken
	}
	if r.Detail == "" {
		r.Detail = why
	}
}

// Distrust marks a reply as Broken even if it was Cut, since a program could
// find a call in it that is not among its Calls.
func (r *Reply) Distrust(why string) {
	r.Stop = Broken
	r.Doubt(why)
}

// Why says how the reply ended, in words for a user.
func (r *Reply) Why() string { return cmp.Or(r.Detail, r.FinishReason) }

// DoubtForm marks a reply as Broken for a call or content of a form that can't
// be acted on, such as a tool that the provider runs itself.
func (r *Reply) DoubtForm(form string) {
	r.Distrust(fmt.Sprintf("the reply holds a %q, which is neither text nor a function call", form))
}

// UnparsedCall is the Detail of a reply whose only flaw is a call in its text or reasoning.
const UnparsedCall = "the model wrote a tool call that the server left in the text"

// Settle applies the rules that hold in every format. It is a decoder's last step.
func (r *Reply) Settle() {
	r.Role = Assistant
	AssignIDs(r.Calls, nil)
	for i, c := range r.Calls {
		if strings.TrimSpace(c.Args) == "" {
			r.Calls[i].Args = "{}" // a tool without parameters
		}
		if c.Name == "" {
			r.Distrust("a tool call has no name")
		}
	}
	if r.Stop == Complete && r.holdsUnparsedCall() {
		r.Doubt(UnparsedCall)
	}
	if r.Stop == Broken && r.FinishReason == "" {
		r.Doubt("the reply has no stop reason")
	}
}

// callMarkup opens a tool call in the chat templates of common open models.
var callMarkup = []string{
	"<tool_call>", "<function=", "<function_calls>", "[TOOL_CALLS]", "<|python_tag|>",
	"<|tool_call", "<｜tool▁call▁begin｜>", "<｜DSML｜invoke", "to=functions.",
}

// bareCall is a call with no markup round it: JSON in either order of keys, or
// a Python call on a line of its own.
var bareCall = regexp.MustCompile(`"name"\s*:\s*"[\w.-]+"\s*,\s*"(arguments|parameters)"\s*:` +
	`|"(arguments|parameters)"\s*:\s*\{.*?\}\s*,\s*"name"\s*:` +
	`|(?m)^\s*\[?\w+_\w+\(\w+\s*=`)

// reActCall is how frameworks that don't use tool calls have a model ask for one.
var reActCall = regexp.MustCompile(`(?m)^\W*Action\W*:.*\s+\W*Action Input\W*:`)

// ReActs reports whether the message asks for a tool in that way.
func (m Message) ReActs() bool {
	return strings.Contains(m.Text, "Action Input") && reActCall.MatchString(m.Text)
}

// holdsUnparsedCall reports whether the reply has a call that is not among its
// Calls. The model meant to act, so the reply is no sign that it held back.
func (r *Reply) holdsUnparsedCall() bool {
	text := r.Text
	if strings.TrimSpace(text) == "" && len(r.Calls) == 0 {
		text = r.Reasoning // the model never closed it, and the call went in there
	}
	if !strings.ContainsAny(text, `<{[(=`) {
		return false
	}
	written := 0
	if strings.Contains(text, `"name"`) || strings.Contains(text, "=") { // the pattern is slow
		written = len(bareCall.FindAllStringIndex(text, -1))
	}
	for _, markup := range callMarkup {
		written = max(written, strings.Count(text, markup))
	}
	// Some servers parse a call and leave it in the text as well.
	for _, c := range r.Calls {
		if written > 0 && strings.Contains(text, c.Name) && repeatsValues(text, c.Args) {
			written--
		}
	}
	return written > 0
}

func repeatsValues(text, args string) bool {
	for _, value := range gjson.Parse(args).Map() {
		if !strings.Contains(text, value.String()) && !strings.Contains(text, value.Raw) {
			return false
		}
	}
	return true
}
