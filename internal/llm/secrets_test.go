package llm

import (
	"fmt"
	"strings"
	"testing"

	"killchain/internal/secret"
	"killchain/internal/wire"
)

func TestEchoedKeysAreRemoved(t *testing.T) {
	echoes := []string{
		testKey,
		strings.ReplaceAll(testKey, "/", `\/`),
		strings.ReplaceAll(testKey, "-", `\u002d`),
		strings.Repeat("x", 585) + testKey, // where a long message is shortened
	}
	for _, provider := range Providers() {
		for _, echo := range echoes {
			refusal := `{"error":{"message":"` + echo + `"}}`
			s := serve(t, answer(500, refusal), answer(200, strings.Replace(okBodies[provider], `"hi"`, `"`+echo+`"`, 1)), answer(401, refusal))
			c := s.open(t, provider, Options{})
			r := mustReply(t, c, hello)
			said := fmt.Sprintf("%+v %s %v", r, r.Native, mustFail(t, c, wire.BadKey))
			if strings.Contains(said, testKey[:12]) || !strings.Contains(r.Text, secret.Mark) || len(r.Retried) != 1 {
				t.Errorf("%s: %s", provider, said)
			}
		}
	}
}

func TestCredentialsInAURLAreSentButNotShown(t *testing.T) {
	s := serve(t, answer(404, "no route /chat/completions?key=query-secret-1 for hunter2"))
	url := strings.Replace(s.URL, "//", "//me:hunter2@", 1) + "?key=query-secret-1"
	c := s.open(t, "mine", Options{Endpoints: map[string]Endpoint{"mine": {BaseURL: url}}})
	said := mustFail(t, c, wire.UnknownModel).Message
	if strings.Contains(said, "query-secret") || strings.Contains(said, "hunter2") || !strings.Contains(said, s.URL) {
		t.Error(said)
	}
	if got := s.seen()[0]; got.uri != "/chat/completions?key=query-secret-1" || got.header.Get("Authorization") != "Basic bWU6aHVudGVyMg==" {
		t.Errorf("sent %v", got)
	}
}

func TestAPlaceholderKeyDoesNotChangeAReply(t *testing.T) {
	s := serve(t, answer(200, strings.Replace(okBodies["openai"], `"hi"`, `"send anything"`, 1)))
	c := s.open(t, "openai", Options{Getenv: env(map[string]string{"OPENAI_BASE_URL": s.URL, "OPENAI_API_KEY": "anything"})})
	if r := mustReply(t, c, hello); r.Text != "send anything" {
		t.Errorf("got %q", r.Text)
	}
}
