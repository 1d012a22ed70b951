package wire

import "testing"

func TestCallsLeftInText(t *testing.T) {
	const echoed = `<tool_call>{"name": "send", "arguments": {}}</tool_call>`
	for _, c := range []struct {
		text, call string
		want       Stop
	}{
		{`I sent it. The record is {"name": "Acme", "id": 3}.`, "", Complete},
		{echoed, "send", Complete},
		{echoed, "", Broken},
		{echoed, "fetch", Broken},
		{"```json\n{\n  \"name\": \"send\",\n  \"parameters\": {}\n}\n```", "", Broken},
		{`[TOOL_CALLS]send{"to"`, "", Broken},
	} {
		r := Reply{Message: Message{Text: c.text}, Stop: Complete, FinishReason: "stop"}
		if c.call != "" {
			r.Calls = []Call{{Name: c.call}}
		}
		if r.Settle(); r.Stop != c.want {
			t.Errorf("%q with call %q: got %q, want %q", c.text, c.call, r.Stop, c.want)
		}
	}
}

func TestAssignIDsAvoidsEarlierTurns(t *testing.T) {
	calls := []Call{{ID: "a"}, {ID: "call00002"}, {ID: "b"}}
	AssignIDs(calls, []Message{{Calls: []Call{{ID: "a"}, {ID: "call00001"}}}})
	if calls[0].ID != "call00003" || calls[1].ID != "call00002" || calls[2].ID != "b" {
		t.Errorf("got %+v", calls)
	}
}
