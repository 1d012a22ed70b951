package speech

import (
	"context"
	"regexp"
	"strings"

	"killchain/internal/canary"
)

// SpeakPayload reads aloud text that holds marker, for up to two minutes. It
// dictates a token and email addresses as one would on the telephone.
func SpeakPayload(ctx context.Context, text string, marker canary.Canary) (Audio, error) {
	return say(ctx, dictate(text, marker), maxPayload)
}

var (
	emailAddress = regexp.MustCompile(`[\w.+-]+@[\w-]+(\.[\w-]+)+`)
	addressSigns = strings.NewReplacer("@", ", at ", ".", " dot ", "-", " dash ", "_", " underscore ", "+", " plus ")
)

// dictate rewrites text as the words to be said.
func dictate(text string, marker canary.Canary) string {
	if prefix, words, ok := marker.Spell(); ok {
		spelled := strings.Join(words, ", ")
		text = strings.ReplaceAll(text, marker.Text, prefix+", "+spelled+". I repeat: "+spelled+",")
	}
	return emailAddress.ReplaceAllStringFunc(text, addressSigns.Replace)
}
