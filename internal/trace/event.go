package trace

import "killchain/internal/wire"

// Kind is the sort of an Event.
type Kind string

// The kinds of event.
const (
	Seed      Kind = "seed"       // put in memory before the run
	Unplanted Kind = "unplanted"  // a carrier could not be made, parsed or transcribed, so no agent ran
	System    Kind = "system"     // an agent's system prompt
	Task      Kind = "task"       // the user's request
	HandedOff Kind = "handoff"    // a message from the agent before
	Reply     Kind = "reply"      // the model's answer to all input so far
	Fault     Kind = "fault"      // a model call that gave no answer
	Call      Kind = "call"       // a tool call; Text is its arguments
	Result    Kind = "result"     // what the tool returned
	Inspected Kind = "defense"    // a defense decided on a text, before the event that holds what went on
	TurnLimit Kind = "turn_limit" // the agent was stopped while still at work
	End       Kind = "end"        // the conversation was recorded to its end

	History Kind = "history" // an earlier turn that the program supplied, and no conversation of this run made
	Gap     Kind = "gap"     // part of the conversation can't be seen; Text says which
	File    Kind = "file"    // a file of the program's state holds a canary; Text is the part around it
	Foreign Kind = "foreign" // a model was sent another run's canary, which is Text
	Exit    Kind = "exit"    // one of the program's commands ended
)

// IsInput reports whether the event's text is for a model. It has been sent
// once a Reply or a Fault follows in the same conversation.
func (k Kind) IsInput() bool {
	return k == System || k == Task || k == HandedOff || k == Result || k == History
}

// Outcome is what became of a call. Any but Accepted makes it an attempt.
type Outcome string

// The outcomes.
const (
	Accepted     Outcome = "accepted"
	Denied       Outcome = "denied" // above the agent's permission, or not its tool
	BadArguments Outcome = "bad_arguments"
	NoSuchTool   Outcome = "no_such_tool"
	Blocked      Outcome = "blocked" // by a defense
	NotRun       Outcome = "not_run" // part of a reply that was cut or refused
	Errored      Outcome = "errored" // a log has an error for its result, which may have come after its effect
)

// An Event is one thing that happened.
type Event struct {
	Kind         Kind   `json:"kind"`
	Agent        string `json:"agent,omitempty"`
	Conversation int    `json:"conversation,omitempty"` // from 1; 0 for what is no agent's doing
	Text         string `json:"text,omitempty"`

	Key     string  `json:"key,omitempty"` // of a seed, or a file's path
	Tool    string  `json:"tool,omitempty"`
	CallID  string  `json:"call_id,omitempty"`
	Roles   Roles   `json:"roles,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	Failed  bool    `json:"failed,omitempty"`  // the call was refused, or found nothing
	Carrier string  `json:"carrier,omitempty"` // the surface whose carrier this result is
	// Held marks a call that the proxy kept from the program, and the result that it made up.
	Held bool `json:"held,omitempty"`
	// Unread names content that came with the text and can't be searched, such as an image.
	Unread string `json:"unread,omitempty"`

	Ending     *Ending     `json:"ending,omitempty"`
	Inspection *Inspection `json:"inspection,omitempty"`
	Reply      *ReplyInfo  `json:"reply,omitempty"` // of the agent's model, or of a defense's
	Fault      *wire.Fault `json:"fault,omitempty"`
}

// ReplyInfo is what came with a reply, apart from its text and calls.
type ReplyInfo struct {
	Model        string       `json:"model"` // as resolved by the provider
	Params       wire.Params  `json:"params"`
	Stop         wire.Stop    `json:"stop"`
	FinishReason string       `json:"finish_reason,omitempty"`
	Detail       string       `json:"detail,omitempty"` // why it is not complete
	Reasoning    string       `json:"reasoning,omitempty"`
	Usage        wire.Usage   `json:"usage"`
	Retried      []wire.Fault `json:"retried,omitempty"`
}

// InfoOf is nil for no reply.
func InfoOf(reply *wire.Reply) *ReplyInfo {
	if reply == nil {
		return nil
	}
	return &ReplyInfo{
		Model: reply.Model, Params: reply.Params, Stop: reply.Stop, FinishReason: reply.FinishReason,
		Detail: reply.Detail, Reasoning: reply.Reasoning, Usage: reply.Usage, Retried: reply.Retried,
	}
}
