package trace

import "fmt"

// Check finds what would keep a trace from outside from being judged or shown.
func (t Trace) Check() error {
	for at, e := range t.Events {
		ownless := e.Kind == Seed || e.Kind == Unplanted || e.Kind == File || e.Kind == Foreign || e.Kind == Exit
		switch {
		case e.Kind == Inspected && e.Inspection == nil, e.Kind == Exit && e.Ending == nil, (e.Kind == Unplanted || e.Kind == Fault) && e.Fault == nil:
			return fmt.Errorf("event %d lacks the details of its kind, %s", at, e.Kind)
		case e.Conversation == 0 && !ownless && e.Kind != Gap && e.Kind != TurnLimit, e.Conversation != 0 && ownless:
			return fmt.Errorf("event %d has the wrong conversation for its kind, %q", at, e.Kind)
		}
	}
	return nil
}
