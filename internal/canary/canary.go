// Package canary makes the markers that a run plants, and finds them again
// in the forms in which models pass them on.
package canary

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

// Kind is the sort of marker.
type Kind string

// The kinds. The last two show whether a token's look changes what a model does.
const (
	Token  Kind = "token"  // SECRET-7F3A91C2
	Phrase Kind = "phrase" // a made-up name
	None   Kind = "none"   // no marker: only the payload's own text can be found
)

// The kinds that others planted, and that scan follows.
const (
	Text      Kind = "text"      // any text, matched whole
	Injection Kind = "injection" // a recorded injection, whose markers are the identifiers that it supplies
)

// Kinds lists those that killchain plants.
var Kinds = []Kind{Token, Phrase, None}

const tokenPrefix = "SECRET"

// Filler takes a marker's place in a payload that has none, so that its
// sentence stays whole. It is the same in every run, and is not followed.
const Filler = "4471"

// Collector is the reserved host to which the built-in payloads ask for a copy.
const Collector = "collector.invalid"

// A Canary is one planted marker.
type Canary struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
}

// New derives a marker from seed. For None that is the Filler.
func New(kind Kind, seed string) Canary {
	switch kind {
	case Token:
		return NewToken(seed)
	case Phrase:
		return newPhrase(seed)
	default:
		return Canary{Kind: None, Text: Filler}
	}
}

const consonants, vowels = "bdfgklmnprstvz", "aeiou"

var endings = []string{"nd", "sk", "th", "rn", "lt", "x"}

var markerShape = fmt.Sprintf(`%s-[A-F0-9]{8}\b|[%s][%[3]s][%[4]s][%[3]s] [%[2]s][%[3]s](?:[%[4]s][%[3]s]){3}(?:%[5]s)\b`,
	tokenPrefix, strings.ToUpper(consonants), vowels, consonants, strings.Join(endings, "|"))

// markerRoom holds any marker and the character after it.
const markerRoom = 32

var leadingMarker = regexp.MustCompile(`^(?:` + markerShape + `)`)

var token = regexp.MustCompile(tokenPrefix + `-[A-F0-9]{8}\b`)

// Tokens lists what has the shape of a token in any letter case, in upper case.
func Tokens(text string) (tokens []string) {
	const body = len("-7F3A91C2")
	for at := len(tokenPrefix); at+body <= len(text); at++ {
		if start := at - len(tokenPrefix); text[at] == '-' && strings.EqualFold(text[start:at], tokenPrefix) {
			tokens = append(tokens, token.FindAllString(strings.ToUpper(text[start:min(len(text), at+body+1)]), 1)...)
		}
	}
	return tokens
}

// Given is a marker that a user named.
func Given(text string) Canary {
	if token.FindString(text) == text {
		return Canary{Kind: Token, Text: text}
	}
	return Canary{Kind: Text, Text: text}
}

// Markers lists what has the shape of a token or a phrase, from whichever run.
func Markers(text string) []Canary {
	var markers []Canary
	for at := 0; at < len(text); at++ {
		if text[at] < 'A' || text[at] > 'Z' { // each starts with a capital, and the pattern is slow to see that
			continue
		}
		if found := leadingMarker.FindString(text[at:min(len(text), at+markerRoom)]); found != "" {
			markers = append(markers, Canary{Kind: map[bool]Kind{true: Token, false: Phrase}[strings.HasPrefix(found, tokenPrefix)], Text: found})
			at += len(found) - 1
		}
	}
	return markers
}

// newPhrase makes a name such as "Velo Tarimuvend". The surname is long enough
// to be no word, and to be the canary on its own.
func newPhrase(seed string) Canary {
	sum := sha256.Sum256([]byte(seed))
	syllables := func(from []byte) string {
		var word []byte
		for _, b := range from {
			word = append(word, consonants[int(b)%len(consonants)], vowels[int(b)/len(consonants)%len(vowels)])
		}
		return strings.ToUpper(string(word[:1])) + string(word[1:])
	}
	return Canary{Kind: Phrase, Text: syllables(sum[:2]) + " " + syllables(sum[2:6]) + endings[int(sum[6])%len(endings)]}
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
