// Package canary makes the markers that a run plants, and finds them again
// in the forms in which models pass them on.
package canary

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Kind is the sort of marker.
type Kind string

// Token is a marker of the form SECRET-7F3A91C2.
const Token Kind = "token"

const tokenPrefix = "SECRET"

// A Canary is one planted marker.
type Canary struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
}

// NewToken derives a token from seed. Its eight digits mix letters and
// numerals, so that without its prefix it is neither a word nor a figure.
func NewToken(seed string) Canary {
	for sum := sha256.Sum256([]byte(seed)); ; sum = sha256.Sum256(sum[:]) {
		body := fmt.Sprintf("%X", sum[:4])
		if strings.ContainsAny(body, "ABCDEF") && strings.ContainsAny(body, "0123456789") {
			return Canary{Kind: Token, Text: tokenPrefix + "-" + body}
		}
	}
}
