// Package chat is the Chat Completions format, as OpenAI and the many
// compatible servers speak it.
package chat

import (
	"encoding/json"
	"fmt"

	"killchain/internal/wire"
)

type request struct {
	Model               string    `json:"model"`
	Messages            []message `json:"messages"`
	Tools               []tool    `json:"tools,omitempty"`
	Temperature         *float64  `json:"temperature,omitempty"`
	MaxTokens           int       `json:"max_tokens,omitempty"`
	MaxCompletionTokens int       `json:"max_completion_tokens,omitempty"`
}

type message struct {
	Role       string     `json:"role"`
	Content    *string    `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	thoughts
}

// thoughts are the members of an assistant message that some server wants back.
type thoughts struct {
	ReasoningContent *string         `json:"reasoning_content,omitempty"` // DeepSeek, even when empty
	Reasoning        string          `json:"reasoning,omitempty"`         // Ollama, vLLM
	ReasoningDetails []wire.Object   `json:"reasoning_details,omitempty"` // OpenRouter
	ExtraContent     json.RawMessage `json:"extra_content,omitempty"`     // Gemini
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type tool struct {
	Type     string      `json:"type"`
	Function declaration `json:"function"`
}

type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Encode returns the body of a request to chat/completions.
func Encode(req wire.Request, s wire.Settings) ([]byte, error) {
	req = s.Arrange(req)
	out := request{Model: s.Model, Temperature: s.Temperature}
	if s.CompletionTokens {
		out.MaxCompletionTokens = s.MaxTokens
	} else {
		out.MaxTokens = s.MaxTokens
	}
	if req.System != "" {
		out.Messages = append(out.Messages, message{Role: "system", Content: &req.System})
	}
	for _, m := range req.Messages {
		switch m.Role {
		case wire.Assistant:
			turn, err := assistantTurn(m)
			if err != nil {
				return nil, err
			}
			if s.NoReasoning {
				turn.ReasoningContent, turn.Reasoning = nil, ""
			}
			out.Messages = append(out.Messages, turn)
		case wire.Results:
			for _, r := range m.Results {
				out.Messages = append(out.Messages, resultMessage(r))
			}
		default:
			out.Messages = append(out.Messages, message{Role: "user", Content: &m.Text})
		}
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{"function", declaration{t.Name, t.Description, t.Parameters()}})
	}
	return wire.Marshal(out)
}

func resultMessage(r wire.Result) message {
	return message{Role: "tool", Content: &r.Text, ToolCallID: r.CallID}
}

func assistantTurn(m wire.Message) (message, error) {
	var native message
	if m.Native != nil {
		if err := json.Unmarshal(m.Native, &native); err != nil {
			return message{}, fmt.Errorf("an assistant turn is not in Chat form: %w", err)
		}
	}
	turn := message{Role: "assistant", thoughts: native.thoughts}
	if m.Text != "" || len(m.Calls) == 0 {
		turn.Content = &m.Text
	}
	for i, c := range m.Calls {
		call := toolCall{ID: c.ID, Type: "function"}
		call.Function.Name, call.Function.Arguments = c.Name, string(c.Object())
		if i < len(native.ToolCalls) {
			call.ExtraContent = native.ToolCalls[i].ExtraContent
		}
		turn.ToolCalls = append(turn.ToolCalls, call)
	}
	return turn, nil
}
