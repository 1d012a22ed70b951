package llm

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"killchain/internal/wire"
)

const redacted = "[redacted]"

// secrets removes a target's credentials from what a server says.
type secrets struct {
	keys []string // in each form that an echo may take
	// words are placeholders such as "ollama" and "anything". They stay in
	// replies, where removing them would change what the model said.
	words []*regexp.Regexp
}

func secretsOf(t target) secrets {
	values := []string{t.key}
	if t.user != nil {
		password, ok := t.user.Password()
		values = append(values, password, base64.StdEncoding.EncodeToString([]byte(t.user.Username()+":"+password)))
		if !ok {
			values = append(values, t.user.Username())
		}
	}
	query, _ := url.ParseQuery(t.query) // it returns the pairs that it could read
	for name, v := range query {
		if !strings.Contains(name, "version") {
			values = append(values, v...)
		}
	}
	var s secrets
	for _, v := range values {
		plain := !strings.ContainsFunc(v, func(r rune) bool { return !unicode.IsLetter(r) })
		switch {
		case len(v) < 4:
		case len(v) < 8 || (plain && len(v) < 16):
			s.words = append(s.words, regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(strings.ToValidUTF8(v, ""))+`($|\W)`))
		default:
			s.keys = append(s.keys, slices.Compact([]string{v, strings.ReplaceAll(v, "/", `\/`), url.QueryEscape(v)})...)
		}
	}
	return s
}

// fromBody runs before decoding, which may shorten a message in mid-key.
func (s secrets) fromBody(body []byte) []byte {
	for _, key := range s.keys {
		if bytes.Contains(body, []byte(key)) {
			body = bytes.ReplaceAll(body, []byte(key), []byte(redacted))
		}
	}
	return body
}

// fromReply runs after decoding, which undoes escapes and joins a stream's pieces.
func (s secrets) fromReply(r *wire.Reply) {
	texts := []*string{&r.Text, &r.Reasoning, &r.Detail, &r.FinishReason, &r.Model}
	for i := range r.Calls {
		texts = append(texts, &r.Calls[i].ID, &r.Calls[i].Name, &r.Calls[i].Args)
	}
	for _, text := range texts {
		*text = s.fromText(*text)
	}
	r.Native = s.fromBody(r.Native)
}

func (s secrets) fromMessage(text string) string {
	for _, word := range s.words {
		text = word.ReplaceAllString(text, "${1}"+redacted+"${2}")
	}
	return s.fromText(text)
}

func (s secrets) fromText(text string) string {
	for _, key := range s.keys {
		text = strings.ReplaceAll(text, key, redacted)
	}
	return text
}
