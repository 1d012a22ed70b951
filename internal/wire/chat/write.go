package chat

import (
	"killchain/internal/wire"
	"killchain/internal/wire/dialect"
	"killchain/internal/wire/jsontree"
)

func (format) Write(q wire.Query) ([]byte, error) {
	root, err := jsontree.Parse(q.Body)
	if err != nil {
		return nil, err
	}
	var messages []jsontree.Node
	for _, it := range dialect.Arrange(q.Items) {
		m, err := dialect.Form(it, encodeItem)
		if err != nil {
			return nil, err
		}
		if it.Edited {
			m = m.Without("refusal").With("content", parts.Replace(m.Get("content"), it.Content()))
		}
		if it.Role == wire.Results {
			m = dialect.WithID(m, "tool_call_id", it.Results[0].CallID)
		}
		messages = append(messages, m)
	}
	if q.Unforced {
		root = dialect.Unforce(root)
	}
	return root.With("messages", jsontree.Array(messages...)).Raw(), nil
}

func encodeItem(m wire.Message) (any, error) {
	switch m.Role {
	case wire.Assistant:
		return assistantTurn(m)
	case wire.Results:
		return resultMessage(m.Results[0]), nil
	default:
		return message{Role: string(m.Role), Content: &m.Text}, nil
	}
}
