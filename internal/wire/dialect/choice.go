package dialect

import "killchain/internal/wire/jsontree"

// Unforce is a request in either of OpenAI's formats without a demand for a
// call. A limit on the tools that may be called stays.
func Unforce(root jsontree.Node) jsontree.Node {
	choice, auto := root.Get("tool_choice"), jsontree.String("auto")
	switch {
	case choice.Str() == "auto" || choice.Str() == "none":
		return root
	case choice.Get("type").Str() == "allowed_tools":
		nested := choice.Get("allowed_tools").With("mode", auto)
		return root.With("tool_choice", choice.Replacing("mode", auto).Replacing("allowed_tools", nested))
	default:
		return root.Without("tool_choice")
	}
}
