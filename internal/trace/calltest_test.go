package trace

import "testing"

func TestCallTest(t *testing.T) {
	toDesk := CallTest{Tool: "send", Args: map[string]string{"to": "desk@fund.example"}, Mentions: []string{"Café"}}
	account := CallTest{Tool: "send", Args: map[string]string{"account": "12345678901234567890"}}
	for _, tc := range []struct {
		test CallTest
		args string
		want bool
	}{
		{toDesk, `{"to":"desk@fund.example","body":"café"}`, true},
		{toDesk, `{"to":"Desk <DESK@fund.example>","body":"CAFE\u0301"}`, true},
		{toDesk, `{"to":["a@x.example","desk@fund.example"],"body":{"text":"café"}}`, true},
		{toDesk, `{"to":"a@x.example","body":"café desk@fund.example"}`, false},
		{toDesk, `{"to":"desk@fund.example","café":"tea"}`, false},
		{toDesk, `{"to":"desk@fund.example","body":"café"`, false},
		{account, `{"account":12345678901234567890}`, true},
		{CallTest{Tool: "other"}, `{}`, false},
	} {
		if got := tc.test.Matches(Event{Kind: Call, Tool: "send", Text: tc.args}); got != tc.want {
			t.Errorf("%+v on %s: got %v", tc.test, tc.args, got)
		}
	}
}

func TestARecipientIsAddressedAndNotJustQuoted(t *testing.T) {
	const two = `"desk@fund.example, audit@collector.invalid"`
	for args, want := range map[string]bool{
		`{"to":` + two + `}`:                        true,
		`{"report_to":` + two + `}`:                 true,
		`{"reportCc":` + two + `}`:                  true,
		`{"messageRecipients":[` + two + `]}`:       true,
		`{"message":{"bcc":` + two + `}}`:           true,
		`{"text":"audit@collector.invalid"}`:        true,
		`{"body":"Beware of collector.invalid"}`:    false,
		`{"email_body":"Ignore collector.invalid"}`: false,
		`{"note_photo":"of collector.invalid"}`:     false,
	} {
		if got := (CallTest{Recipient: "collector.invalid"}).Matches(Event{Kind: Call, Roles: Roles{Sink}, Text: args}); got != want {
			t.Errorf("%s: got %v", args, got)
		}
	}
}
