package wire

import (
	"bytes"
	"encoding/json"
)

// Marshal is json.Marshal without HTML escapes, which would swell the web
// pages that prompts carry.
func Marshal(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), nil
}

// Quote returns s as a JSON string.
func Quote(s string) json.RawMessage {
	quoted, _ := Marshal(s) // a string always encodes
	return quoted
}

// Present reports whether a raw field was sent with a value other than null.
func Present(field json.RawMessage) bool {
	return len(field) > 0 && string(field) != "null"
}

// An Object is a JSON object whose members are kept as they came, so that one
// can be changed without losing those that no codec knows.
type Object map[string]json.RawMessage

// Text returns the member key if it is a string, and otherwise "".
func (o Object) Text(key string) string {
	var s string
	if json.Unmarshal(o[key], &s) != nil {
		return ""
	}
	return s
}
